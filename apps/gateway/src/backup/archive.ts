import { randomUUID } from 'node:crypto';
import { createWriteStream } from 'node:fs';
import { open, rename, rm } from 'node:fs/promises';
import { Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { constants, createGunzip, createGzip } from 'node:zlib';
import { extract, pack } from 'tar-stream';
import { BenchgateError, messageOf } from '#contracts/errors';

const CHUNK_BYTES = 256 * 1024;
const AGE_HEADER = 'age-encryption.org/';

export interface Entry {
  name: string;
  bytes: number;
  chunks: Iterable<Uint8Array> | AsyncIterable<Uint8Array>;
}

export function textEntry(name: string, text: string): Entry {
  const content = Buffer.from(text);
  return { name, bytes: content.length, chunks: [content] };
}

/** A gzipped tar, in the age format if it has a passphrase. It gets its name only once it is whole and on disk. */
export async function writeArchive(
  path: string,
  entries: AsyncIterable<Entry>,
  passphrase?: string,
): Promise<void> {
  const draft = `${path}.${randomUUID()}.part`;
  const tar = pack();
  const gzip = createGzip({ level: constants.Z_BEST_SPEED, chunkSize: CHUNK_BYTES });
  const content = passphrase === undefined ? gzip : await encrypted(gzip, passphrase);
  const fill = async (): Promise<void> => {
    for await (const { name, bytes, chunks } of entries)
      await pipeline(
        chunks,
        tar.entry({ name, size: bytes, mode: 0o600 }) as unknown as NodeJS.WritableStream,
      );
    tar.finalize();
  };
  const filled = fill().catch((error: unknown) => void gzip.destroy(error as Error));
  try {
    await Promise.all([
      pipeline(content, createWriteStream(draft, { flags: 'wx', mode: 0o600, flush: true })),
      pipeline(tar as unknown as NodeJS.ReadableStream, gzip),
    ]);
    await rename(draft, path);
  } finally {
    gzip.destroy();
    await filled;
    await rm(draft, { force: true });
  }
}

export async function isEncrypted(path: string): Promise<boolean> {
  await using file = await open(path);
  const { buffer } = await file.read(Buffer.alloc(AGE_HEADER.length));
  return buffer.toString() === AGE_HEADER;
}

/** Damage may show only after the last entry, where the checksum is. An entry that is not read is skipped. */
export async function* readArchive(path: string, passphrase?: string): AsyncGenerator<Entry> {
  await using file = await open(path);
  const stored = file.createReadStream({ highWaterMark: CHUNK_BYTES });
  const content = passphrase === undefined ? stored : await decrypted(stored, passphrase);
  const tar = extract();
  const read = pipeline(
    content,
    createGunzip({ chunkSize: CHUNK_BYTES }),
    tar as unknown as NodeJS.WritableStream,
  );
  read.catch(() => undefined);
  for await (const entry of tar) {
    yield { name: entry.header.name, bytes: entry.header.size, chunks: entry as AsyncIterable<Uint8Array> };
    entry.resume();
  }
  await read;
}

// The library is loaded only when needed, since every start of a gateway imports this file.
async function encrypted(plain: Readable, passphrase: string): Promise<Readable> {
  const encrypter = new (await import('age-encryption')).Encrypter();
  encrypter.setPassphrase(passphrase);
  return Readable.from(await encrypter.encrypt(ReadableStream.from<Uint8Array>(plain)));
}

async function decrypted(sealed: Readable, passphrase: string): Promise<Readable> {
  const decrypter = new (await import('age-encryption')).Decrypter();
  decrypter.addPassphrase(passphrase);
  try {
    return Readable.from(await decrypter.decrypt(ReadableStream.from<Uint8Array>(sealed)));
  } catch (error) {
    throw new BenchgateError(
      'invalid_arguments',
      `The passphrase is wrong, or the backup is damaged (${messageOf(error)}).`,
    );
  }
}
