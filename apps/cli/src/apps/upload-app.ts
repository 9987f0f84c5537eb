import { stat } from 'node:fs/promises';
import { Readable } from 'node:stream';
import type { ArtifactReference } from '#contracts/artifacts';
import { readAppPackage } from '#frontpanel/package/app-package';
import { packApp } from '#frontpanel/package/pack-app';
import { api } from '../client/api.js';
import { uploadFile } from '../client/upload-file.js';

/** A folder is packed first. Either is checked here, where its author can see the errors. */
export async function uploadApp(path: string): Promise<ArtifactReference> {
  const { kind } = await readAppPackage(path);
  if ((await stat(path)).isFile()) return uploadFile(path);
  const archive = await packApp(path);
  const upload = { bytes: archive.length, chunks: Readable.from([archive]) };
  return api('POST', '/artifacts', { name: `${kind}.fpp` }, { upload });
}
