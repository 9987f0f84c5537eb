import { join } from 'node:path';
import envPaths from 'env-paths';

export function defaultDataDir(...names: string[]): string {
  return join(envPaths('benchgate', { suffix: '' }).data, ...names);
}
