import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';

const ROOT = dirname(createRequire(import.meta.url).resolve('benchgate/package.json'));

/** Where a file or folder that ships with benchgate is, in a checkout or an installation. */
export function packagePath(...parts: string[]): string {
  return join(ROOT, ...parts);
}
