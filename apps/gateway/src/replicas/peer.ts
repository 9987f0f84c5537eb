import type { Metadata } from '@grpc/grpc-js';
import type { CallControl } from '#contracts/cancellation';
import { dial } from '#contracts/dial';
import { BenchgateError } from '#contracts/errors';
import { ReplicaServiceClient } from '#contracts/generated/benchgate/replica/v1/replica';
import { PeerStream, type PeerMessage } from './peer-stream.js';

interface OpenQuestion extends Partial<CallControl> {
  resolve(answer: unknown): void;
  reject(error: BenchgateError): void;
}

/** Another replica, as this one dials it. Nothing sent to it is ever sent again (P3). */
export class Peer {
  readonly stream: PeerStream;
  /** It has answered on this stream. */
  isMet = false;
  private readonly open = new Map<number, OpenQuestion>();
  private lastId = 0;
  private onIdle?: () => void;

  constructor(
    where: { address: string; ca: string },
    proof: Metadata,
    silenceLimitMs: number,
    owner: { met(): void; lost(reason: string): void },
  ) {
    const client = dial(where, ReplicaServiceClient);
    const call = client.meet(proof);
    this.stream = new PeerStream(call, silenceLimitMs, {
      opened: () => {
        this.isMet = true;
        owner.met();
      },
      received: (message) => this.receive(message),
      closed: (reason) => {
        this.isMet = false;
        this.giveUp(`Another replica of the gateway stopped answering (${reason}).`);
        call.cancel();
        client.close();
        owner.lost(reason);
      },
    });
  }

  ask(
    topic: string,
    body: unknown,
    { cancellation, onProgress }: Partial<CallControl> = {},
  ): Promise<unknown> {
    const id = ++this.lastId;
    const { promise, resolve, reject } = Promise.withResolvers();
    this.open.set(id, { resolve, reject, onProgress });
    this.stream.send({ id, topic, body });
    if (cancellation) cancellation.onRequest = () => this.stream.send({ id, cancel: true });
    if (cancellation?.requested) cancellation.onRequest?.();
    return promise;
  }

  giveUp(why: string): void {
    for (const id of this.open.keys()) this.take(id)?.reject(new BenchgateError('outcome_unknown', why));
  }

  /** Asks nothing more, and closes once it has its answers. */
  async retire(): Promise<void> {
    this.isMet = false;
    if (this.open.size > 0) await new Promise<void>((resolve) => (this.onIdle = resolve));
    this.stream.close('it is stopping');
  }

  private receive(message: PeerMessage): void {
    const id = Number(message.id);
    if ('progress' in message) this.open.get(id)?.onProgress?.(message.progress);
    else if ('refusal' in message)
      this.take(id)?.reject(new BenchgateError(message.refusal.code, message.refusal.message));
    else if ('answer' in message) this.take(id)?.resolve(message.answer ?? undefined);
  }

  private take(id: number): OpenQuestion | undefined {
    const question = this.open.get(id);
    this.open.delete(id);
    if (this.open.size === 0) this.onIdle?.();
    return question;
  }
}
