import { hash, randomUUID } from 'node:crypto';
import { mkdir, rename, rm, writeFile } from 'node:fs/promises';
import { dirname, join, resolve } from 'node:path';
import { BenchgateError, messageOf } from '#contracts/errors';
import { packAppWithListing } from '#frontpanel/package/pack-app';

export interface WrittenPackage {
  file: string;
  kind: string;
  version?: string;
  bytes: number;
  sha256: string;
  files: string[];
  leftOut: string[];
  warnings: string[];
}

export async function writePackage(folder: string, out?: string): Promise<WrittenPackage> {
  // Any other name could replace a source file, and would be packed next time.
  if (out !== undefined && !/\.fpp$/i.test(out))
    throw new BenchgateError('invalid_arguments', `--out must name an .fpp file, not "${out}".`);
  const { app, archive, files, leftOut } = await packAppWithListing(folder);
  const { kind, version } = app;
  const file = resolve(out ?? `${version ? `${kind}-${version.replace(/[^\w.+-]/g, '_')}` : kind}.fpp`);
  await replaceFile(file, archive);
  const warnings = app.declared?.problems ?? [];
  return {
    file,
    kind,
    version,
    bytes: archive.length,
    sha256: hash('sha256', archive),
    files,
    leftOut,
    warnings,
  };
}

/** An edge that reads the file meanwhile gets the old package or the new one. */
async function replaceFile(file: string, bytes: Uint8Array): Promise<void> {
  const partial = join(dirname(file), `.${randomUUID()}.partial`);
  try {
    await mkdir(dirname(file), { recursive: true });
    await writeFile(partial, bytes);
    await rename(partial, file);
  } catch (error) {
    await rm(partial, { force: true }).catch(() => undefined);
    throw new BenchgateError('invalid_arguments', `Cannot write ${file}: ${messageOf(error)}.`);
  }
}

export function packageText({ file, files, bytes, sha256, leftOut, warnings }: WrittenPackage): string {
  return [
    `Wrote ${file}: ${files.length} files, ${bytes} bytes.`,
    `SHA-256: ${sha256}`,
    ...(leftOut.length > 0 ? [`Not packed: ${leftOut.join(', ')}`] : []),
    ...warnings.map((warning) => `warning: ${warning}`),
  ].join('\n');
}
