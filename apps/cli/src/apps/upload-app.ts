import { stat } from 'node:fs/promises';
import { Readable } from 'node:stream';
import type { ArtifactReference } from '#contracts/artifacts';
import { readAppPackage } from '#frontpanel/package/app-package';
import { packAppWithListing } from '#frontpanel/package/pack-app';
import { api } from '../client/api.js';
import { uploadFile } from '../client/upload-file.js';

/** A folder is packed first. Either is checked here, where its author can see the errors. */
export async function uploadApp(path: string): Promise<ArtifactReference> {
  const found = await stat(path).catch(() => undefined);
  if (!found?.isDirectory()) {
    await readAppPackage(path);
    return uploadFile(path);
  }
  const { app, archive } = await packAppWithListing(path);
  const upload = { bytes: archive.length, chunks: Readable.from([archive]) };
  return api('POST', '/artifacts', { name: `${app.kind}.fpp` }, { upload });
}
