import { lstat, readdir } from 'node:fs/promises';
import { join, posix } from 'node:path';
import { PackageContents, quoted } from './package-contents.js';
import { runtimeDependencies } from './runtime-dependencies.js';

/** Sorted paths below the app's folder, with forward slashes. */
export interface FilesToPack {
  files: string[];
  leftOut: string[];
}

/** Version control, most editors and most secrets use names that start with a dot. */
const NEVER_PACKED = /^(\.|(node_modules|__MACOSX|Thumbs\.db|desktop\.ini)$)/i;

/** These apply to the app's own files only: a dependency's .pem is public, and may be needed. */
const PRIVATE = [
  /\.(fpp|swp|swo|bak|orig)$|~$|^#.*#$|^CVS$/i,
  /\.(env|pem|key|p12|pfx|ppk|nky)$|^id_(rsa|dsa|ecdsa|ed25519)/i,
  /^bench\.ya?ml$/i,
];

/** Throws the reason why the folder cannot be packed. */
export async function filesToPack(root: string): Promise<FilesToPack> {
  const contents = new PackageContents();
  const files: string[] = [];
  const leftOut: string[] = [];

  async function addFolder(folder: string, isOwn: boolean): Promise<void> {
    for (const name of await readdir(join(root, folder))) {
      const path = posix.join(folder, name);
      const isPrivate = isOwn && PRIVATE.some((pattern) => pattern.test(name));
      if (!isPrivate && !NEVER_PACKED.test(name)) await add(path, isOwn);
      else if (isOwn) leftOut.push(path);
    }
  }

  async function add(path: string, isOwn: boolean): Promise<void> {
    const found = await lstat(join(root, path));
    if (found.isDirectory()) return addFolder(path, isOwn);
    if (!found.isFile())
      throw new Error(`${quoted(path)} is a link or a special file; put a copy in its place`);
    contents.addFile(path, found.size);
    files.push(path);
  }

  await addFolder('.', true);
  const dependencies = await runtimeDependencies(root);
  for (const folder of dependencies) await add(folder, false);
  return {
    files: files.sort(),
    leftOut: leftOut.filter((path) => path !== 'node_modules' || dependencies.length === 0).sort(),
  };
}
