import { sign } from 'node:crypto';
import { addAbortListener } from 'node:events';
import { open, rm } from 'node:fs/promises';
import { WireType } from '@bufbuild/protobuf/wire';
import { Metadata, status, type ServiceError } from '@grpc/grpc-js';
import { dial } from '#contracts/dial';
import { BenchgateError, messageOf } from '#contracts/errors';
import { writeHashed } from '#contracts/hashed-file';
import {
  proofText,
  TRANSFER_CHUNK_BYTES,
  TRANSFER_PROOF,
  TransferServiceClient,
  TransferServiceService,
  UploadRequest,
  type AnnounceRequest,
  type AppendRequest,
  type DownloadResponse,
} from '#contracts/link';
import { noteSpent } from '#contracts/spent-buffers';
import type { Identity } from '../state/edge-state.js';
import type { GatewayClock } from './gateway-clock.js';

const STALLED_AFTER_MS = 30_000;
const UPLOAD_DATA_FIELD = 2;

/** Bulk data to and from the gateway. A failure is `unavailable` if trying again may help. */
export class Transfers {
  private client?: TransferServiceClient;

  constructor(
    private readonly identity: Identity,
    private readonly clock: GatewayClock,
  ) {}

  announce(request: AnnounceRequest, signal: AbortSignal): Promise<void> {
    return this.transfer(
      signal,
      (client, proof, watch) =>
        new Promise((resolve, reject) =>
          watch(client.announce(request, proof, (error) => (error ? reject(error) : resolve()))),
        ),
    );
  }

  /** Resolves with how many bytes the gateway has. */
  append(request: AppendRequest, signal: AbortSignal): Promise<number> {
    return this.transfer(
      signal,
      (client, proof, watch) =>
        new Promise((resolve, reject) =>
          watch(
            client.append(request, proof, (error, answer) => (error ? reject(error) : resolve(answer.bytes))),
          ),
        ),
    );
  }

  /** One chunk is under way at a time, and is copied as little as can be: garbage is what slows a transfer. */
  upload(id: string, path: string, signal: AbortSignal): Promise<void> {
    return this.transfer(signal, async (client, proof, watch) => {
      await using file = await open(path);
      const { path: method, responseDeserialize } = TransferServiceService.upload;
      const answer = Promise.withResolvers<undefined>();
      const call = client.makeClientStreamRequest(
        method,
        serializeUpload,
        responseDeserialize,
        proof,
        (error) => (error ? answer.reject(error) : answer.resolve(undefined)),
      );
      answer.promise.catch(() => undefined);
      const onProgress = watch(call);
      const write = (message: UploadRequest): Promise<unknown> =>
        Promise.race([new Promise((written) => call.write(message, written)), answer.promise]);
      const buffer = Buffer.allocUnsafe(TRANSFER_CHUNK_BYTES);
      await write({ id, data: Buffer.alloc(0) });
      for (let length; (length = (await file.read(buffer)).bytesRead) > 0; onProgress()) {
        await write({ id: '', data: buffer.subarray(0, length) });
        noteSpent(buffer);
      }
      call.end();
      await answer.promise;
    });
  }

  /** Leaves no file unless it has this hash. */
  download(sha256: string, path: string, signal: AbortSignal): Promise<void> {
    return this.transfer(signal, async (client, proof, watch) => {
      const call = client.download({ sha256 }, proof).on('error', () => undefined);
      const onProgress = watch(call);
      async function* chunks() {
        for await (const { data } of call as AsyncIterable<DownloadResponse>) {
          onProgress();
          yield data;
        }
      }
      try {
        const content = await writeHashed(path, chunks(), { flush: true });
        if (content.sha256 !== sha256)
          throw new BenchgateError('conflict', `What the gateway sent does not have the hash ${sha256}.`);
      } catch (error) {
        await rm(path, { force: true });
        throw error;
      }
    });
  }

  close(): void {
    this.client?.close();
    this.client = undefined;
  }

  /** `watch` cancels a call that stalls, and gives the way to say that it has not. */
  private async transfer<Result>(
    signal: AbortSignal,
    run: (
      client: TransferServiceClient,
      proof: Metadata,
      watch: (call: { cancel(): void }) => () => void,
    ) => Promise<Result>,
  ): Promise<Result> {
    using cleanUp = new DisposableStack();
    try {
      signal.throwIfAborted();
      return await run((this.client ??= dial(this.identity, TransferServiceClient)), this.proof(), (call) => {
        const cancel = (): void => call.cancel();
        const timer = cleanUp.adopt(setTimeout(cancel, STALLED_AFTER_MS), clearTimeout);
        cleanUp.defer(cancel);
        cleanUp.use(addAbortListener(signal, cancel));
        return () => timer.refresh();
      });
    } catch (error) {
      if (error instanceof BenchgateError) throw error;
      const { code, details = messageOf(error) } = error as Partial<ServiceError>;
      if (code === status.FAILED_PRECONDITION) throw new BenchgateError('conflict', details);
      // The next try dials afresh, without waiting for this connection's own backoff.
      if (!signal.aborted) this.close();
      throw new BenchgateError('unavailable', `The transfer to or from the gateway failed: ${details}`);
    }
  }

  private proof(): Metadata {
    const { edgeId, privateKey } = this.identity;
    const time = String(Math.round(this.clock.now()));
    const signature = sign(null, proofText(edgeId, time), privateKey).toString('base64url');
    const metadata = new Metadata();
    metadata.set(TRANSFER_PROOF, `${edgeId}.${time}.${signature}`);
    return metadata;
  }
}

/** The generated encoder would copy the data three times. */
function serializeUpload({ id, data }: UploadRequest): Buffer {
  const head = UploadRequest.encode({ id, data: Buffer.alloc(0) }).tag(
    UPLOAD_DATA_FIELD,
    WireType.LengthDelimited,
  );
  return Buffer.concat([head.uint32(data.length).finish(), data]);
}

export function isPassing(error: unknown): boolean {
  return error instanceof BenchgateError && error.code === 'unavailable';
}
