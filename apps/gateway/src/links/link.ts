import { hash } from 'node:crypto';
import { EventEmitter } from 'node:events';
import { status, type ServerDuplexStream } from '@grpc/grpc-js';
import { cancelledBeforeStart, type CallControl } from '#contracts/cancellation';
import { nextEntryId } from '#contracts/entry-id';
import { BenchgateError, messageOf } from '#contracts/errors';
import { FrameWriter } from '#contracts/frame-writer';
import { LIMITS } from '#contracts/limits';
import {
  LinkResponse,
  type Call,
  type Hello,
  type HoldStatus,
  type LinkRequest,
  type Outcome,
  type Report,
} from '#contracts/link';
import type { Progress } from '#contracts/tools';
import { within } from '#contracts/within';

const OPEN_CALLS = 10_000;
const OPEN_CHARACTERS = 64 * 1024 * 1024;

export type LinkStream = ServerDuplexStream<LinkRequest, LinkResponse>;

interface OpenCall extends CallControl {
  resolve: (outcome: Outcome) => void;
  reject: (error: BenchgateError) => void;
  sentAt: number;
  deadline: number;
  characters: number;
  artifacts: string[];
}

interface LinkEvents {
  hello: [Hello];
  catalog: [string];
  report: [Report];
  status: [HoldStatus];
  /** Of a call that nobody is waiting for any more. */
  lateOutcome: [Outcome];
  page: [html: string];
  wantedProfiles: [hashes: string[]];
  ping: [];
  closed: [reason: string];
}

/** By when a working edge has answered: there and back, the longest wait in the queue, and the run. */
export function answerDeadline(sentAt: number, timeoutMs: number): number {
  return sentAt + 2 * LIMITS.callTransitMs + LIMITS.queueWaitMs + timeoutMs;
}

/** The gateway's end of one edge's stream. Nothing sent on it is ever sent again (P3). */
export class Link extends EventEmitter<LinkEvents> {
  closed = false;
  /** Calls made before this entry id are settled as another link's, so none of them may go out on this one. */
  firstCallId?: string;
  /** Calls from earlier links that are still running. */
  strays = new Map<string, { scope: string[]; progress?: Progress }>();
  /** JSON, by device. */
  readonly liveStates = new Map<string, string>();
  private readonly calls = new Map<string, OpenCall>();
  private openCharacters = 0;
  private readonly watchdog: NodeJS.Timeout;
  private readonly writer = new FrameWriter(
    () => LinkResponse.create(),
    (frame) => this.closed || this.stream.write(frame),
  );

  constructor(
    private readonly stream: LinkStream,
    private readonly silenceLimitMs: number,
  ) {
    super();
    this.watchdog = setTimeout(() => this.close(`nothing heard for ${silenceLimitMs} ms`), silenceLimitMs);
    stream.on('data', (frame: LinkRequest) => {
      try {
        if (!this.closed) this.receive(frame);
      } catch (error) {
        this.close(`the edge broke the protocol: ${messageOf(error)}`);
      }
    });
    stream.on('end', () => this.close('the edge left'));
    stream.on('cancelled', () => this.close('the connection broke'));
  }

  /** When the oldest unanswered call was sent, or now. */
  get answeredUntil(): number {
    return this.calls.values().next().value?.sentAt ?? Date.now();
  }

  get idle(): boolean {
    return this.calls.size === 0 && this.strays.size === 0;
  }

  /** A call that is older than the link may have been declared as never sent. */
  takes(callId: string): boolean {
    return !this.closed && Boolean(this.firstCallId && callId >= this.firstCallId);
  }

  /** Whether an open call names this artifact, so that the edge may fetch it. */
  offers(sha256: string): boolean {
    return this.calls.values().some(({ artifacts }) => artifacts.includes(sha256));
  }

  /** The frame that leaves at the end of this turn of the event loop. */
  nextFrame(): LinkResponse {
    return this.writer.next();
  }

  welcome(protocol: number, { runningCalls }: Hello): void {
    this.strays = new Map(runningCalls.map(({ id, scope }) => [id, { scope }]));
    this.firstCallId = nextEntryId(Date.now());
    this.watchdog.refresh();
    this.nextFrame().welcome = { protocol, now: Date.now(), silenceLimitMs: this.silenceLimitMs };
  }

  /** Whether the edge at the other end still answers. */
  async probe(waitMs: number): Promise<boolean> {
    this.nextFrame().probe = true;
    const answer = new Promise<boolean>((resolve) => {
      this.once('ping', () => resolve(true)).once('closed', () => resolve(false));
    });
    return within(waitMs, answer, () => false);
  }

  async page(sha256: string, waitMs: number): Promise<string | undefined> {
    const { promise, resolve } = Promise.withResolvers<string>();
    const check = (html: string): void => (hash('sha256', html) === sha256 ? resolve(html) : undefined);
    this.on('page', check).nextFrame().wantedPages.push(sha256);
    return within<string | undefined>(waitMs, promise, () => undefined).finally(() =>
      this.off('page', check),
    );
  }

  /** Resolves with the edge's account of the call. Rejects if it was not sent, or if no answer will come. */
  dispatch(
    call: Omit<Call, 'sentAt'>,
    { timeoutMs, artifacts }: { timeoutMs: number; artifacts: string[] },
    control: CallControl,
  ): Promise<Outcome> {
    const { cancellation, onProgress } = control;
    if (cancellation.requested) throw cancelledBeforeStart();
    if (!this.takes(call.id)) {
      throw new BenchgateError(
        'bench_offline',
        'The bench lost or renewed its link while the call was being made. Nothing was run.',
      );
    }
    if (this.calls.size >= OPEN_CALLS || this.openCharacters > OPEN_CHARACTERS) {
      throw new BenchgateError(
        'device_busy',
        'The bench has too many open calls. Nothing was run; try again later.',
      );
    }
    const sentAt = Date.now();
    const characters = call.arguments.length + call.grant.length;
    const deadline = answerDeadline(sentAt, timeoutMs);
    const { promise, resolve, reject } = Promise.withResolvers<Outcome>();
    this.calls.set(call.id, {
      resolve,
      reject,
      cancellation,
      onProgress,
      sentAt,
      deadline,
      characters,
      artifacts,
    });
    this.openCharacters += characters;
    this.writer.next(characters).calls.push({ ...call, sentAt });
    cancellation.onRequest = () => this.nextFrame().cancels.push(call.id);
    cancellation.onInterrupt = () => this.nextFrame().interrupts.push(call.id);
    return promise;
  }

  close(reason: string): void {
    if (this.closed) return;
    this.closed = true;
    clearTimeout(this.watchdog);
    for (const id of this.calls.keys()) this.giveUp(id, `The link to the bench ended (${reason})`);
    this.stream.emit('error', { code: status.UNAVAILABLE, details: reason });
    this.emit('closed', reason);
  }

  private receive(frame: LinkRequest): void {
    if (!this.firstCallId) {
      if (!frame.hello || !this.emit('hello', frame.hello)) throw new Error('it spoke out of turn');
      return;
    }
    this.watchdog.refresh();
    if (frame.catalog) this.emit('catalog', frame.catalog);
    for (const { callId, ...progress } of frame.progress) {
      this.calls.get(callId)?.onProgress?.(progress);
      const stray = this.strays.get(callId);
      if (stray) stray.progress = progress;
    }
    for (const report of frame.reports) {
      this.emit('report', report);
      for (const outcome of report.outcomes) {
        const call = this.take(outcome.callId);
        this.strays.delete(outcome.callId);
        if (call) call.resolve(outcome);
        else this.emit('lateOutcome', outcome);
      }
    }
    for (const { device, state } of frame.states) {
      if (
        state.length > LIMITS.liveStateBytes ||
        this.liveStates.set(device, state).size > LIMITS.devicesPerBench
      )
        throw new Error('it sent too much live state');
    }
    for (const page of frame.pages) this.emit('page', page);
    if (frame.wantedProfiles.length > 0) this.emit('wantedProfiles', frame.wantedProfiles);
    if (frame.status) this.emit('status', frame.status);
    if (frame.ping) {
      const now = Date.now();
      this.nextFrame().pong = { sent: frame.ping.sent, now };
      for (const [id, { deadline }] of this.calls)
        if (deadline < now) this.giveUp(id, 'The bench did not answer in time');
      this.emit('ping');
    }
  }

  private take(id: string): OpenCall | undefined {
    const call = this.calls.get(id);
    if (!call) return undefined;
    this.calls.delete(id);
    this.openCharacters -= call.characters;
    call.cancellation.onRequest = call.cancellation.onInterrupt = undefined;
    return call;
  }

  private giveUp(id: string, cause: string): void {
    const advice = `Do not simply repeat it: read the device's state, or look up call ${id} in the history, which gains the true outcome once the bench reports it.`;
    this.take(id)?.reject(
      new BenchgateError('outcome_unknown', `${cause}, so the call may or may not have run. ${advice}`),
    );
  }
}
