import type { ArtifactDescription, ArtifactReference } from '#contracts/artifacts';
import { writeHashed } from '#contracts/hashed-file';

/** One call's way to large data. It deals in files, so that the bytes need not pass through the edge's process. */
export interface ArtifactPort {
  /** Resolves with the path of a file to write. */
  begin(description: Partial<ArtifactDescription>): Promise<string>;
  finish(path: string, sha256: string): Promise<ArtifactReference>;
  /** Resolves with the path of an artifact that the call's arguments name. The file lasts as long as the call. */
  fetch(sha256: string): Promise<string>;
}

export async function saveArtifact(
  port: ArtifactPort,
  chunks: Iterable<Uint8Array> | AsyncIterable<Uint8Array>,
  description: Partial<ArtifactDescription>,
): Promise<ArtifactReference> {
  const path = await port.begin(description);
  return port.finish(path, (await writeHashed(path, chunks)).sha256);
}
