import { verify } from 'node:crypto';
import type { Writable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import {
  status,
  type Metadata,
  type ServerReadableStream,
  type ServerWritableStream,
  type StatusObject,
} from '@grpc/grpc-js';
import { Injectable } from '@nestjs/common';
import { z } from 'zod';
import { artifactDescriptionSchema, sha256Schema } from '#contracts/artifacts';
import { BenchgateError, toBenchgateError } from '#contracts/errors';
import { LIMITS } from '#contracts/limits';
import {
  proofText,
  TRANSFER_PROOF,
  TransferServiceService,
  type AnnounceRequest,
  type AppendRequest,
  type DownloadRequest,
  type DownloadResponse,
  type TransferServiceServer,
  type UploadRequest,
  type UploadResponse,
} from '#contracts/link';
import { Benches, type Bench } from '../links/benches.js';
import { LinkServer } from '../links/link-server.js';
import { Errands } from '../links/errands.js';
import { log } from '../log.js';
import { Database } from '../storage/database.js';
import { ArtifactFiles } from './artifact-files.js';
import { ArtifactStore, isRefusal } from './artifact-store.js';

const PROOF_GOOD_FOR_MS = 60_000;

const announcementSchema = z.object({
  id: z.guid(),
  callId: z.guid(),
  bytes: z.int().min(0).max(LIMITS.artifactBytes),
  sha256: sha256Schema,
  description: z
    .string()
    .transform((text): unknown => JSON.parse(text))
    .pipe(artifactDescriptionSchema),
});

const growingSchema = announcementSchema.omit({ bytes: true, sha256: true });

/** The gateway's end of edges' bulk transfers. */
@Injectable()
export class TransferService {
  constructor(
    server: LinkServer,
    private readonly benches: Benches,
    private readonly errands: Errands,
    private readonly store: ArtifactStore,
    private readonly files: ArtifactFiles,
    private readonly database: Database,
  ) {
    const service: TransferServiceServer = {
      announce: ({ metadata, request }, answer) => {
        this.announce(metadata, request).then(
          () => answer(null, {}),
          (error: unknown) => answer(statusOf(error)),
        );
      },
      append: ({ metadata, request }, answer) => {
        this.append(metadata, request).then(
          (bytes) => answer(null, { bytes }),
          (error: unknown) => answer(statusOf(error)),
        );
      },
      upload: (call, answer) => {
        this.upload(call).then(
          () => answer(null, {}),
          (error: unknown) => call.cancelled || answer(statusOf(error)),
        );
      },
      download: (call) => {
        this.download(call).catch((error: unknown) => call.cancelled || call.emit('error', statusOf(error)));
      },
    };
    server.serve(TransferServiceService, service);
  }

  private async announce(metadata: Metadata, request: AnnounceRequest): Promise<void> {
    const { name } = this.benchOf(metadata);
    await this.store.announce({ ...valid(announcementSchema, request), bench: name });
  }

  private async append(metadata: Metadata, { artifact, offset, data }: AppendRequest): Promise<number> {
    const { name } = this.benchOf(metadata);
    return this.store.append({ ...valid(growingSchema, artifact), bench: name }, offset, data);
  }

  private async upload(call: ServerReadableStream<UploadRequest, UploadResponse>): Promise<void> {
    const { name } = this.benchOf(call.metadata);
    const messages = call.iterator({ destroyOnReturn: false }) as AsyncIterableIterator<
      UploadRequest,
      undefined
    >;
    const { value: first } = await messages.next();
    async function* chunks() {
      for await (const { data } of messages) yield data;
      // A stream that was cut off also just ends, and is worth sending again.
      if (call.cancelled) throw new BenchgateError('unavailable', 'The upload was cut off.');
    }
    await this.store.complete(name, String(first?.id), chunks());
  }

  private async download(call: ServerWritableStream<DownloadRequest, DownloadResponse>): Promise<void> {
    const { sha256 } = call.request;
    const bench = this.benchOf(call.metadata);
    const isDeployed = bench.wantedApps.values().some((deployment) => deployment.sha256 === sha256);
    if (!isDeployed && !(await this.errands.offersArtifact(bench.id, sha256)))
      throw new BenchgateError('not_found', 'No open call or deployment on this bench names that artifact.');
    const artifact = await this.database.prisma.artifact.findFirst({ where: { sha256, stored: true } });
    if (!artifact || !(await this.files.has(sha256)))
      throw new BenchgateError('not_found', `The gateway no longer has artifact ${sha256}.`);
    await pipeline(
      this.files.read(artifact),
      async function* (chunks: AsyncIterable<Buffer>) {
        for await (const data of chunks) yield { data };
      },
      call as Writable,
    );
  }

  private benchOf(metadata: Metadata): Bench {
    const [id = '', time = '', signature = ''] = String(metadata.get(TRANSFER_PROOF)[0]).split('.');
    const bench = this.benches.withId(id);
    const isFresh = Math.abs(Date.now() - Number(time)) < PROOF_GOOD_FOR_MS;
    if (
      bench?.publicKey &&
      isFresh &&
      verify(null, proofText(id, time), bench.publicKey, Buffer.from(signature, 'base64url'))
    )
      return bench;
    throw new BenchgateError('unauthenticated', 'The gateway does not know this key, or the proof is stale.');
  }
}

function valid<T>(schema: z.ZodType<T>, request: unknown): T {
  const { data, error } = schema.safeParse(request);
  if (error) throw new BenchgateError('invalid_request', z.prettifyError(error));
  return data;
}

function statusOf(thrown: unknown): Partial<StatusObject> {
  const error = toBenchgateError(thrown);
  if (error !== thrown) log.warn({ err: thrown }, 'A transfer failed');
  return {
    code: isRefusal(thrown) ? status.FAILED_PRECONDITION : status.UNAVAILABLE,
    details: error.message,
  };
}
