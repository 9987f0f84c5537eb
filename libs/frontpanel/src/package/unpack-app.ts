import { randomUUID } from 'node:crypto';
import { mkdir, open, rename, rm, rmdir } from 'node:fs/promises';
import { dirname, join, resolve } from 'node:path';
import { crc32 } from 'node:zlib';
import { openPromise, type ZipFile } from 'yauzl';
import { BenchgateError, messageOf } from '#contracts/errors';
import { type ArchivedFile, listArchive } from './archive-listing.js';
import { quoted } from './package-contents.js';

/**
 * Unpacks an .fpp into a folder that is empty or does not exist yet. The folder appears whole or not at all.
 * Throws `invalid_config`, naming the archive, the file in it and the cause.
 */
export async function unpackApp(archivePath: string, folder: string): Promise<void> {
  const staging = `${resolve(folder)}.${randomUUID()}.partial`;
  let zip: ZipFile | undefined;
  try {
    zip = await openArchive(archivePath);
    for (const file of await listArchive(zip)) await extract(zip, file, join(staging, file.path));
    // Windows does not rename onto an empty folder. If this one is not empty, the rename says so.
    await rmdir(folder).catch(() => undefined);
    await rename(staging, folder);
  } catch (error) {
    await rm(staging, { recursive: true, force: true }).catch(() => undefined);
    throw new BenchgateError('invalid_config', `Cannot unpack ${archivePath}: ${messageOf(error)}.`);
  } finally {
    zip?.close();
  }
}

async function openArchive(path: string): Promise<ZipFile> {
  try {
    // With `validateEntrySizes`, a file that outgrows its declared size is cut off, so the listing's limit holds.
    return await openPromise(path, { autoClose: false, decodeStrings: false, validateEntrySizes: true });
  } catch (error) {
    throw isSystemError(error) ? error : new Error('it is not a ZIP archive, or it is damaged or cut short');
  }
}

async function extract(zip: ZipFile, { path, entry }: ArchivedFile, target: string): Promise<void> {
  await mkdir(dirname(target), { recursive: true });
  await using output = await open(target, 'wx');
  try {
    // No checksum covers a name, but it is stored twice.
    const { fileName } = await zip.readLocalFileHeaderPromise(entry);
    if (!fileName.equals(entry.fileNameRaw)) throw new Error('its two headers give different names');
    let checksum = 0;
    for await (const chunk of (await zip.openReadStreamPromise(entry)) as AsyncIterable<Buffer>) {
      checksum = crc32(chunk, checksum);
      await output.appendFile(chunk);
    }
    if (checksum !== entry.crc32) throw new Error('its checksum is wrong');
  } catch (error) {
    throw isSystemError(error) ? error : new Error(`${quoted(path)} is damaged (${messageOf(error)})`);
  }
  // After a power cut, a folder that has its final name must not hold half a bitstream.
  await output.datasync();
}

/** A missing file or a full disk says nothing about the archive. */
function isSystemError(error: unknown): error is Error {
  return error instanceof Error && 'syscall' in error;
}
