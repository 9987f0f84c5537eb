import { readFile, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { ZipFile } from 'yazl';
import { BenchgateError, messageOf } from '#contracts/errors';
import { type AppPackage, readAppPackage } from './app-package.js';
import { type FilesToPack, filesToPack } from './files-to-pack.js';
import { assertArchiveSize, quoted } from './package-contents.js';

export interface PackedApp extends FilesToPack {
  app: AppPackage;
  archive: Uint8Array;
}

/** The same content gives the same bytes, on any machine. Throws `invalid_config` for an unusable folder. */
export async function packApp(folder: string): Promise<Uint8Array> {
  return (await packAppWithListing(folder)).archive;
}

export async function packAppWithListing(folder: string): Promise<PackedApp> {
  try {
    if (!(await stat(folder)).isDirectory()) throw new Error('it is not a folder');
    const app = await readAppPackage(folder);
    const listing = await filesToPack(app.folder);
    const packed = new Set(listing.files.map((path) => join(app.folder, path)));
    const missing = [app.main, app.simulation, app.toolFile].find((path) => path && !packed.has(path));
    if (missing)
      throw new Error(`the manifest needs ${quoted(missing)}, which packing leaves out or spells otherwise`);
    const archive = await zipFiles(app.folder, listing.files);
    assertArchiveSize(archive.length);
    return { ...listing, app, archive };
  } catch (error) {
    if (error instanceof BenchgateError) throw error;
    throw new BenchgateError('invalid_config', `Cannot pack ${folder}: ${messageOf(error)}.`);
  }
}

async function zipFiles(root: string, files: string[]): Promise<Uint8Array> {
  // Nothing is compressed, since deflate's output differs between builds of zlib. A ZIP's dates are local ones.
  const fixed = { compress: false, mode: 0o100644, mtime: new Date(2000, 0, 1), forceDosTimestamp: true };
  const zip = new ZipFile();
  for (const path of files) zip.addBuffer(await readFile(join(root, path)), path, fixed);
  zip.end();
  return buffer(zip.outputStream);
}
