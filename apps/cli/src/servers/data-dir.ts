import { join } from 'node:path';
import envPaths from 'env-paths';

export function defaultDataDir(...names: string[]): string {
  return process.env.BENCHGATE_DATA_DIR || join(envPaths('benchgate', { suffix: '' }).data, ...names);
}
