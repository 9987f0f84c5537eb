import { isUtf8 } from 'node:buffer';
import { constants } from 'node:fs';
import { type Entry, getFileNameLowLevel, type ZipFile } from 'yauzl';
import {
  assertArchiveSize,
  assertEntryCount,
  MANIFEST_NAME,
  PackageContents,
  quoted,
} from './package-contents.js';

export interface ArchivedFile {
  /** Below the package's root, with forward slashes. */
  path: string;
  entry: Entry;
}

const UTF8_FLAG = 0x800;
const STORED = 0;
const DEFLATED = 8;
const DESKTOP_LITTER = /(^|\/)(__MACOSX\/|(\.DS_Store|\._[^/]*|Thumbs\.db|desktop\.ini)$)/i;

/** Checks the whole directory of an archive, before a byte of it is unpacked. Throws the reason to refuse it. */
export async function listArchive(zip: ZipFile): Promise<ArchivedFile[]> {
  assertArchiveSize(zip.fileSize);
  assertEntryCount(zip.entryCount);
  const found: ArchivedFile[] = [];
  let storedBytes = 0;
  for await (const entry of zip.eachEntry()) {
    const name = nameOf(entry);
    const path = relativePath(name);
    if (isFolder(name, entry) || DESKTOP_LITTER.test(path)) continue;
    assertReadable(name, entry);
    storedBytes += entry.compressedSize;
    if (storedBytes > zip.fileSize) throw new Error(`${quoted(name)} overlaps other files, or is cut short`);
    found.push({ path, entry });
  }

  const root = rootOf(found.map(({ path }) => path));
  const files = found.map(({ path, entry }) => ({ path: path.slice(root.length), entry }));
  const contents = new PackageContents();
  for (const { path, entry } of files) contents.addFile(path, entry.uncompressedSize);
  return files;
}

/** macOS and Linux tools write UTF-8 names without saying so. Backslashes come back as slashes. */
function nameOf({ generalPurposeBitFlag, fileNameRaw, extraFields }: Entry): string {
  const flags = generalPurposeBitFlag | (isUtf8(fileNameRaw) ? UTF8_FLAG : 0);
  return getFileNameLowLevel(flags, fileNameRaw, extraFields, false);
}

function relativePath(name: string): string {
  const names = name.split('/');
  if (/^([a-z]:|\/)/i.test(name) || names.includes('..'))
    throw new Error(`the path ${quoted(name)} leads outside the package`);
  return names.filter((part) => part !== '' && part !== '.').join('/');
}

function isFolder(name: string, entry: Entry): boolean {
  const type = (entry.externalFileAttributes >>> 16) & constants.S_IFMT;
  if (![0, constants.S_IFREG, constants.S_IFDIR].includes(type))
    throw new Error(`${quoted(name)} is a link or a special file; a package holds only plain files`);
  return type === constants.S_IFDIR || /(^|\/)\.?$/.test(name);
}

function assertReadable(name: string, entry: Entry): void {
  if (entry.isEncrypted()) throw new Error(`${quoted(name)} is encrypted; zip it without a password`);
  if (![STORED, DEFLATED].includes(entry.compressionMethod))
    throw new Error(`${quoted(name)} has compression method ${entry.compressionMethod}; zip it with deflate`);
}

/** Zipping a folder, rather than its contents, puts its name in front of every path. */
function rootOf(paths: string[]): string {
  const root = paths
    .filter((path) => `/${path}`.endsWith(`/${MANIFEST_NAME}`))
    .map((path) => path.slice(0, -MANIFEST_NAME.length))
    .reduce<string | undefined>(
      (best, next) => (best === undefined || next.length < best.length ? next : best),
      undefined,
    );
  if (root !== undefined && paths.every((path) => path.startsWith(root))) return root;
  throw new Error(`it has no ${MANIFEST_NAME} at its top, or in a folder that holds everything else`);
}
