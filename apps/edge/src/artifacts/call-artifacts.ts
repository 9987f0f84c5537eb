import { randomUUID } from 'node:crypto';
import { rm, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { z } from 'zod';
import {
  artifactDescriptionSchema,
  frameBytes,
  type ArtifactDescription,
  type ArtifactReference,
} from '#contracts/artifacts';
import { nextEntryId } from '#contracts/entry-id';
import { BenchgateError, messageOf } from '#contracts/errors';
import type { JsonObject } from '#contracts/json';
import { LIMITS } from '#contracts/limits';
import type { ToolDescriptor } from '#contracts/tools';
import type { ArtifactPort } from '#device/artifact-port';
import { artifactArguments } from '#rules/artifact-arguments';
import type { GatewayClock } from '../link/gateway-clock.js';
import type { Transfers } from '../link/transfers.js';
import type { ArtifactSpool } from './artifact-spool.js';

export interface ArtifactParts {
  /** Emptied at every start. */
  scratch: string;
  spool: ArtifactSpool;
  transfers: Transfers;
  clock: GatewayClock;
}

/** The files of one call. Those that have not become artifacts go when it ends. */
export class CallArtifacts implements ArtifactPort {
  private files?: Map<string, ArtifactDescription | undefined>;
  private ending?: AbortController;

  constructor(
    private readonly parts: ArtifactParts,
    private readonly call: { id: string; args: JsonObject },
    private readonly tool: ToolDescriptor,
  ) {}

  begin(description: unknown): Promise<string> {
    return Promise.try(() => {
      this.parts.spool.assertRoom();
      const { data, error } = artifactDescriptionSchema.safeParse(description);
      if (data) return this.newFile(data);
      throw new Error(`The artifact's description cannot be used: ${z.prettifyError(error)}`);
    });
  }

  async finish(path: string, sha256: string): Promise<ArtifactReference> {
    const description = this.files?.get(path);
    if (!description) throw new Error('This call has begun no such artifact.');
    const { size: bytes } = await stat(path);
    if (bytes % frameBytes(description) !== 0)
      throw new Error(
        `${bytes} bytes are no whole number of ${description.format} samples on every channel.`,
      );
    const id = nextEntryId(Math.floor(this.parts.clock.now()));
    const artifact = { id, callId: this.call.id, bytes, sha256, description: JSON.stringify(description) };
    await this.parts.spool.add(artifact, path);
    return { artifact_id: id, name: description.name, bytes, sha256 };
  }

  async fetch(sha256: string): Promise<string> {
    if (!artifactArguments(this.tool.inputSchema, this.call.args).includes(sha256))
      throw new Error('A tool reads only the artifacts that arguments with "x-artifact": true name.');
    const path = this.newFile();
    this.ending ??= new AbortController();
    await this.parts.transfers.download(sha256, path, this.ending.signal).catch((error: unknown) => {
      throw new BenchgateError(
        'device_error',
        `The bench cannot fetch artifact ${sha256}. ${messageOf(error)}`,
      );
    });
    return path;
  }

  close(): void {
    this.ending?.abort();
    // What cannot be removed now goes at the next start.
    for (const path of this.files?.keys() ?? []) rm(path, { force: true }).catch(() => undefined);
  }

  private newFile(description?: ArtifactDescription): string {
    this.files ??= new Map();
    if (this.files.size >= LIMITS.artifactsPerCall)
      throw new Error(`One call saves and reads at most ${LIMITS.artifactsPerCall} artifacts.`);
    const path = join(this.parts.scratch, randomUUID());
    this.files.set(path, description);
    return path;
  }
}
