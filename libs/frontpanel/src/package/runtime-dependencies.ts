import { existsSync } from 'node:fs';
import { join, posix } from 'node:path';
import { z } from 'zod';
import { JsoncFile } from './jsonc-file.js';

const packageName = z.string().regex(/^(@[\w~-][\w.~-]*\/)?[\w~-][\w.~-]*$/);
const names = z
  .union([z.record(packageName, z.unknown()), z.tuple([])])
  .nullish()
  .transform((versions) => Object.keys(versions ?? {}));
const packageFile = z.object({ dependencies: names, optionalDependencies: names, peerDependencies: names });

/** The folders under node_modules that the app's `dependencies` need, directly or not, relative to the app. */
export async function runtimeDependencies(root: string): Promise<string[]> {
  const folders = new Set(['.']);
  // A Set's iteration also visits what is added meanwhile.
  for (const folder of folders) {
    const path = join(root, folder, 'package.json');
    if (!existsSync(path)) continue;
    const needs = (await JsoncFile.read(path)).parse(packageFile);
    for (const name of Object.values(needs).flat()) {
      // The edge supplies `benchgate/app`.
      if (name === 'benchgate') continue;
      const installed = findInstalled(root, folder, name);
      if (installed) folders.add(installed);
      else if (needs.dependencies.includes(name) && !needs.optionalDependencies.includes(name))
        throw new Error(
          `${posix.join(folder, 'package.json')} depends on "${name}", which is not in the app's ` +
            'node_modules; run "npm install" in the app\'s folder',
        );
    }
  }
  return [...folders].slice(1);
}

function findInstalled(root: string, from: string, name: string): string | undefined {
  const folder = posix.join(from, 'node_modules', name);
  if (existsSync(join(root, folder))) return folder;
  return from === '.' ? undefined : findInstalled(root, posix.dirname(from), name);
}
