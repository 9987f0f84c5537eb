import { globSync } from 'node:fs';
import { dirname, resolve } from 'node:path';

/** An edge's own folder, or those under the folder of `up` or `demo`. */
export function findEdgeFolders(root: string, benchName = '*'): string[] {
  const patterns = ['edge.db', `edges/${benchName}/edge.db`, `*/edges/${benchName}/edge.db`];
  return globSync(patterns, { cwd: root }).map((file) => dirname(resolve(root, file)));
}
