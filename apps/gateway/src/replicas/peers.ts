import { createHmac, randomUUID } from 'node:crypto';
import { EventEmitter } from 'node:events';
import { Metadata, status } from '@grpc/grpc-js';
import { Injectable } from '@nestjs/common';
import { Cancellation, type CallControl } from '#contracts/cancellation';
import { BenchgateError, toBenchgateError } from '#contracts/errors';
import type { ReplicaServiceServer } from '#contracts/generated/benchgate/replica/v1/replica';
import { within } from '#contracts/within';
import { GatewayConfig } from '../config.js';
import { log } from '../log.js';
import { isSameSecret } from '../same-secret.js';
import { Vault } from '../storage/vault.js';
import { PeerStream, type PeerMessage } from './peer-stream.js';
import { Peer } from './peer.js';

const PROOF = 'benchgate-replica';
const PROOF_GOOD_FOR_MS = 60_000;
const ALL_ANSWER_WITHIN_MS = 500;
/** An edge whose replica has gone links to another well within this. */
export const RELINKS_WITHIN_MS = 5000;

type Handler<Body, Answer> = (body: Body, from: string, control: CallControl) => Answer | Promise<Answer>;

/** One thing that replicas say to each other. Bodies and answers are JSON. */
export interface Topic<Body, Answer> {
  /** Rejects with `unavailable` if nothing was sent, and with `outcome_unknown` if the answer was lost. */
  ask(replica: string, body: Body, control?: Partial<CallControl>): Promise<Answer>;
  /** Resolves once they have answered, or soon. A replica that is frozen holds nobody up. */
  askAll(body: Body): Promise<void>;
  /** Every other replica, or one. With `lossy`, not one whose stream has fallen behind. */
  tell(body: Body, options?: { to?: string; lossy?: true }): void;
}

/** This replica's streams to and from the others. */
@Injectable()
export class Peers extends EventEmitter<{
  /** It now hears what this one tells. */
  met: [replica: string];
  /** It has dialled this one, and it has stopped doing so: what it has told no longer holds. */
  arrived: [replica: string];
  left: [replica: string];
}> {
  readonly id: string = randomUUID();
  private readonly key: Buffer;
  private readonly silenceLimitMs: number;
  private readonly handlers = new Map<string, Handler<never, unknown>>();
  private readonly dialled = new Map<string, Peer>();
  private readonly accepted = new Map<string, PeerStream>();
  private changedAt = -Infinity;
  private readonly known = new Set<string>();
  private readonly retired = new Set<string>();
  private readonly farewell = this.topic<null, undefined>('leaving', async (_, from) => {
    this.retired.add(from);
    await this.dialled.get(from)?.retire();
  });

  constructor({ settings }: GatewayConfig, vault: Vault) {
    super();
    this.setMaxListeners(0);
    this.key = vault.derivedKey('replicas');
    this.silenceLimitMs = settings.BENCHGATE_LINK_SILENCE_MS;
  }

  get areThere(): boolean {
    return this.accepted.size > 0 || this.haveJustChanged;
  }

  /** One has come or gone, so a bench that none seems to have may be on its way. */
  get haveJustChanged(): boolean {
    return performance.now() - this.changedAt < RELINKS_WITHIN_MS;
  }

  reaches(replica: string): boolean {
    return this.dialled.get(replica)?.isMet ?? false;
  }

  isDialling(replica: string): boolean {
    return this.dialled.has(replica);
  }

  hears(replica: string): boolean {
    return this.accepted.has(replica);
  }

  topic<Body, Answer>(topic: string, handler: Handler<Body, Answer>): Topic<Body, Answer> {
    this.handlers.set(topic, handler);
    const met = (): Peer[] => [...this.dialled.values()].filter(({ isMet }) => isMet);
    return {
      ask: async (replica, body, control) => {
        const peer = this.dialled.get(replica);
        if (!peer?.isMet)
          throw new BenchgateError('unavailable', "The replica that has the bench's link cannot be reached.");
        return (await peer.ask(topic, body, control)) as Answer;
      },
      askAll: async (body) => {
        const asked = met().flatMap((peer) => {
          const answered = peer.ask(topic, body).catch(() => undefined);
          return peer.stream.isQuiet ? [] : answered;
        });
        if (asked.length > 0)
          await within<unknown>(ALL_ANSWER_WITHIN_MS, Promise.all(asked), () => undefined);
      },
      tell: (body, { to, lossy } = {}) => {
        for (const [id, { isMet, stream }] of this.dialled)
          if (isMet && (to ?? id) === id && !(lossy && stream.isCongested)) stream.send({ topic, body });
      },
    };
  }

  /** Unless it is dialled already. */
  dial(replica: string, where: { address: string; ca: string }): void {
    if (this.dialled.has(replica) || this.retired.has(replica)) return;
    if (!this.known.has(replica)) this.changedAt = performance.now();
    this.known.add(replica);
    const time = String(Date.now());
    const proof = new Metadata();
    proof.set(PROOF, `${this.id}.${time}.${this.signature(this.id, replica, time)}`);
    const peer = new Peer(where, proof, this.silenceLimitMs, {
      met: () => this.emit('met', replica),
      lost: (reason) => {
        this.dialled.delete(replica);
        log.debug({ replica }, `No stream to the replica at ${where.address}: ${reason}`);
      },
    });
    this.dialled.set(replica, peer);
  }

  readonly service: ReplicaServiceServer = {
    meet: (call) => {
      const from = this.senderOf(call.metadata);
      if (from === undefined)
        return void call.emit('error', {
          code: status.UNAUTHENTICATED,
          details: 'That is no replica of this gateway.',
        });
      const cancellations = new Map<number, Cancellation>();
      this.accepted.get(from)?.close('it dialled again');
      const stream: PeerStream = new PeerStream(call, this.silenceLimitMs, {
        received: (message) => void this.answer(message, from, stream, cancellations),
        closed: () => {
          this.accepted.delete(from);
          this.changedAt = performance.now();
          // Their callers have been told that the outcome is unknown, and must not be surprised later.
          for (const cancellation of cancellations.values()) cancellation.request();
          this.emit('left', from);
        },
      });
      this.accepted.set(from, stream);
      this.changedAt = performance.now();
      this.emit('arrived', from);
    },
  };

  giveUp(why: string): void {
    for (const peer of this.dialled.values()) peer.giveUp(why);
  }

  /** Resolves once the others have had every answer that this replica owes them. */
  async leave(): Promise<void> {
    await this.farewell.askAll(null);
    for (const id of this.dialled.keys()) this.retired.add(id);
    for (const stream of [
      ...this.accepted.values(),
      ...[...this.dialled.values()].map((peer) => peer.stream),
    ])
      stream.close('this replica is stopping');
  }

  private async answer(
    message: PeerMessage,
    from: string,
    stream: PeerStream,
    cancellations: Map<number, Cancellation>,
  ): Promise<void> {
    const { id } = message;
    if ('cancel' in message) cancellations.get(Number(id))?.request();
    if (!('topic' in message)) return;
    const cancellation = new Cancellation();
    if (id !== undefined) cancellations.set(id, cancellation);
    try {
      const handler = this.handlers.get(message.topic);
      if (!handler)
        throw new BenchgateError('unavailable', `Another replica is too old for "${message.topic}".`);
      const onProgress: CallControl['onProgress'] = (progress) =>
        stream.isCongested ? undefined : stream.send({ id, progress });
      const answer = await handler(message.body as never, from, { cancellation, onProgress });
      if (id !== undefined) stream.send({ id, answer: answer ?? null });
    } catch (thrown) {
      const error = toBenchgateError(thrown);
      if (error !== thrown) log.error({ err: thrown, topic: message.topic }, 'Cannot answer another replica');
      if (id !== undefined) stream.send({ id, refusal: { code: error.code, message: error.message } });
    }
    cancellations.delete(Number(id));
  }

  private senderOf(metadata: Metadata): string | undefined {
    const [from = '', time = '', signature = ''] = String(metadata.get(PROOF)[0]).split('.');
    const isFresh = Math.abs(Date.now() - Number(time)) < PROOF_GOOD_FOR_MS;
    return isFresh && isSameSecret(signature, this.signature(from, this.id, time)) ? from : undefined;
  }

  private signature(from: string, to: string, time: string): string {
    return createHmac('sha256', this.key).update(`${from} ${to} ${time}`).digest('base64url');
  }
}
