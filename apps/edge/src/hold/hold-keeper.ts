import { EventEmitter } from 'node:events';
import { BenchgateError } from '#contracts/errors';
import type { GrantClaims } from '#contracts/grants';
import { LIMITS } from '#contracts/limits';
import type { Hold, HoldStatus, Order, Stop } from '#contracts/link';
import type { Logger } from '#contracts/log';
import type { Risk } from '#contracts/tools';
import type { GatewayClock } from '../link/gateway-clock.js';
import { isThisBoot, thisBoot } from '../state/boot.js';
import type { EdgeState, StoredHold, Surprise } from '../state/edge-state.js';

const WATCH_EVERY_MS = 100;
const CLOCK_WAIT_MS = 60_000;
const STOPS_REMEMBERED = 20;
const WHOLE_BENCH = '';
const NOBODY = Symbol('nobody');

/** What the keeper does to the bench. */
export interface Handover {
  /** Drops queued calls, and asks running ones to stop. With `hurry`, those that do not are cut off. */
  shutOut(options: { hurry: boolean }): void;
  /** Whether a device waits for the bench to be free, to get another app or its own gateware back. */
  readonly hasRefits: boolean;
  /** Resolves with what failed, if anything did. While `isFree`, it also carries out the refits. */
  makeSafe(cause: string, isFree: () => boolean): Promise<string | undefined>;
  /** The devices that the last safe state failed on. */
  readonly unsafe: string[];
  /** A hold begins after a failure only once an admin has checked the bench. */
  forgetUnsafe(): void;
  letGo(): Promise<void>;
}

/**
 * Who holds this bench, and the generation that shuts out everyone before them (P4). It follows the gateway's
 * orders, but ends a hold on time by itself (P5) and obeys a Stop from anywhere (P9).
 */
export class HoldKeeper extends EventEmitter<{ status: [] }> {
  private stored: StoredHold;
  private ordered?: Hold;
  private orderNumber = 0;
  private working?: Promise<void>;
  private watch?: NodeJS.Timeout;
  private handover?: Handover;
  private safeStatesWithinHold = 0;
  /** Whose writes the bench has had since it was last safe. Unknown, after a restart within a hold. */
  private setUpBy: typeof NOBODY | string | undefined;

  constructor(
    private readonly state: Pick<EdgeState, 'get' | 'set'>,
    private readonly clock: GatewayClock,
    private readonly log: Logger,
  ) {
    super();
    this.stored = state.get('hold') ?? { generation: 1, untold: {} };
  }

  get status(): HoldStatus {
    const { generation, hold, stopped = '', failure = '', owed } = this.stored;
    const busy = owed !== undefined || this.working !== undefined;
    return { order: this.orderNumber, generation, hold, busy, stopped, failure };
  }

  /** Whether the devices may have been left in a state that is not safe. */
  get inUse(): boolean {
    return this.stored.hold !== undefined || this.stored.owed !== undefined;
  }

  get unsafe(): string[] {
    return this.stored.unsafe ?? [];
  }

  /** Whether a device that starts now should leave its hardware as it finds it. */
  get resuming(): boolean {
    const { hold, boot } = this.stored;
    return hold !== undefined && !hold.handsOn && boot !== undefined && isThisBoot(boot);
  }

  devicesStarted(): void {
    if (this.stored.hold) this.remember({ boot: thisBoot() });
  }

  start(handover: Handover): void {
    this.handover = handover;
    const startedAt = performance.now();
    this.watch = setInterval(() => {
      if (!this.working && this.isFree() && handover.hasRefits) this.advance();
      if (this.clock.known) this.endIfOver();
      else if (this.stored.hold && performance.now() - startedAt > CLOCK_WAIT_MS)
        this.end('the edge restarted and could not learn the time');
    }, WATCH_EVERY_MS).unref();
    this.advance();
  }

  /** Leaves a hold in force: a restart switches nothing off. */
  async close(): Promise<void> {
    clearInterval(this.watch);
    await this.settled();
  }

  async settled(): Promise<void> {
    while (this.working) await this.working;
  }

  linked(): void {
    this.orderNumber = 0;
  }

  obey({ number, hold, stop, resumeGeneration, failureRecorded }: Order): void {
    this.orderNumber = number;
    if (stop) this.stop(stop);
    if (resumeGeneration === this.stored.generation) this.resume();
    if (failureRecorded) this.remember({ failure: undefined });
    if (hold) this.follow(hold.id ? hold : undefined);
    this.advance();
  }

  stop({ id, by, reason, untilResumed, at }: Stop): void {
    const { generation, hold, stopped, untold, stopIds = [], lastStopAt = 0 } = this.stored;
    if (stopIds.includes(id)) return;
    const cause = `${by} stopped the bench${reason ? ` (${reason})` : ''}`;
    const isNews = hold !== undefined && (untilResumed || by !== hold.user);
    this.log.warn(cause);
    this.remember({
      generation: generation + 1,
      stopIds: [...stopIds, id].slice(-STOPS_REMEMBERED),
      // Stops that waited on several replicas come in any order.
      lastStopAt: lastStopAt < this.clock.now() + LIMITS.callTransitMs ? Math.max(at, lastStopAt) : at,
      stopped: untilResumed ? cause : stopped,
      // Someone has their hands in the bench, and its devices are not ours to drive.
      owed: hold?.handsOn ? undefined : cause,
      untold: isNews ? { ...untold, [WHOLE_BENCH]: madeSafe(cause) } : untold,
    });
    this.handover?.shutOut({ hurry: true });
    this.advance();
  }

  noteWrite(routine: string | undefined): void {
    this.setUpBy = this.setUpBy === NOBODY || this.setUpBy === routine ? routine : undefined;
  }

  /** Runs a job's safe state, with the hold's users kept out meanwhile and told afterwards. Resolves with what failed. */
  async makeSafeWithinHold(
    cause: string,
    { authority, routine }: { authority: GrantClaims; routine?: string },
    { stopOthers, run }: { stopOthers: () => void; run: () => Promise<string | undefined> },
  ): Promise<string | undefined> {
    // After a Stop or the end of the hold, all that has been seen to.
    if (authority.generation === this.stored.generation) {
      this.tellOfSafeState(cause, authority.sub, routine);
      stopOthers();
    }
    this.safeStatesWithinHold++;
    const failure = await run().finally(() => this.safeStatesWithinHold--);
    if (!failure) return undefined;
    this.log.error(`The bench could not be made safe: ${failure}`);
    this.remember({ failure });
    this.advance();
    return failure;
  }

  resume(): void {
    this.remember({ stopped: undefined });
    this.advance();
  }

  deviceWasReset(device: string, reason: string): void {
    const { hold, untold } = this.stored;
    if (hold)
      this.remember({
        untold: { ...untold, [device]: { text: `${device} lost its state: ${reason}`, heard: [] } },
      });
  }

  /** Throws unless the grant was made for the bench as it is now. */
  assertCurrent({ generation, hold_id, sub }: GrantClaims, risk: Risk, madeAt: number): void {
    const { hold, stopped, owed, failure, lastStopAt = -Infinity } = this.stored;
    if (stopped && risk !== 'read-only')
      throw new BenchgateError('bench_stopped', `${stopped}. Nothing was run.`);
    // A read needs no hold, and may have left just before its own user's first write took one.
    const isFreeRead = hold_id === undefined && risk === 'read-only' && (hold?.user ?? sub) === sub;
    const isHolders = hold !== undefined && hold_id === hold.id && this.clock.now() < hold.endsAt;
    const isOpen = generation === this.stored.generation && !owed && !failure && !hold?.handsOn;
    // A write that the gateway kept waiting has a grant from after the Stop. A clock set back must not bar all.
    const predatesStop = madeAt <= lastStopAt && lastStopAt < this.clock.now() + LIMITS.callTransitMs;
    if (isOpen && (isHolders || isFreeRead) && (risk === 'read-only' || !predatesStop)) return;
    throw new BenchgateError(
      'hold_ended',
      'The bench was stopped or changed hands while the call was on its way, so nothing was run. Check get_status before you go on.',
    );
  }

  /** Throws for each call that its user made before hearing that the device is not as they left it. */
  assertNoSurprise(
    { hold_id, sub }: GrantClaims,
    { device, madeAt }: { device: string; madeAt: number },
  ): void {
    if (hold_id === undefined) return;
    // Whatever were set up now, the rest of the safe state could undo unseen.
    if (this.safeStatesWithinHold > 0)
      throw new BenchgateError(
        'device_busy',
        'The bench is being put in its safe state. Nothing was run; try again shortly.',
      );
    const { untold } = this.stored;
    const heardAt = ({ heard }: Surprise): number => heard.find(([user]) => user === sub)?.[1] ?? Infinity;
    const news = Object.entries(untold).filter(
      ([key, surprise]) => (key === WHOLE_BENCH || key === device) && madeAt < heardAt(surprise),
    );
    if (news.length === 0) return;
    const now = Math.max(Math.floor(this.clock.now()), madeAt + 1);
    const unheard = news.filter(([, surprise]) => heardAt(surprise) === Infinity);
    for (const [, { heard }] of unheard) heard.push([sub, now]);
    if (unheard.length > 0) this.remember({ untold });
    throw new BenchgateError(
      'device_reset',
      `${news.map(([, { text }]) => text).join(' ')} This call was not run. Set up again what you need, then go on.`,
    );
  }

  /** It is no news to a user who loses only what the same routine sets up again, as for the next board. */
  private tellOfSafeState(cause: string, user: string, routine: string | undefined): void {
    const { untold } = this.stored;
    const losesNothing = this.setUpBy === NOBODY || (routine !== undefined && this.setUpBy === routine);
    const earlier: Surprise['heard'] = untold[WHOLE_BENCH]?.heard ?? [[user, 0]];
    const heard = earlier.filter(([each]) => losesNothing && each === user);
    this.setUpBy = NOBODY;
    this.remember({ untold: { ...untold, [WHOLE_BENCH]: { ...madeSafe(cause), heard } } });
  }

  private follow(ordered: Hold | undefined): void {
    const { hold } = this.stored;
    this.ordered = ordered;
    if (!hold) return;
    if (hold.id !== ordered?.id || hold.handsOn !== ordered.handsOn)
      this.end(`the hold of ${hold.user} ended`);
    else if (hold.endsAt !== ordered.endsAt) this.promise({ hold: ordered });
  }

  private endIfOver(): void {
    const { hold } = this.stored;
    if (!hold || this.clock.now() < hold.endsAt) return;
    this.ordered = undefined;
    this.end(`the hold of ${hold.user} ran out`);
  }

  private end(cause: string): void {
    const { generation, hold } = this.stored;
    this.log.info(`Making the bench safe: ${cause}`);
    const last = hold && { id: hold.id, cause };
    this.remember({ generation: generation + 1, hold: undefined, owed: cause, last, untold: {} });
    this.handover?.shutOut({ hurry: false });
    this.advance();
  }

  /** Runs the safe state if it is owed, and only then lets the next hold begin. */
  private advance(): void {
    const work = this.handover && !this.working ? this.nextWork(this.handover) : undefined;
    if (work) {
      this.working = work.then(() => {
        this.working = undefined;
        this.advance();
      });
    }
    this.emit('status');
  }

  private nextWork(handover: Handover): Promise<void> | undefined {
    const { ordered } = this;
    if (!this.stored.owed && this.isFree() && handover.hasRefits)
      this.remember({ owed: 'a device is being refitted' });
    const { owed, hold, failure, last } = this.stored;
    if (owed) return this.makeSafe(handover, owed);
    if (!ordered || hold || failure || ordered.endsAt <= this.clock.now()) return undefined;
    const untold: StoredHold['untold'] =
      last?.id === ordered.id ? { [WHOLE_BENCH]: madeSafe(last.cause) } : {};
    const begun = this.promise({ hold: ordered, boot: thisBoot(), untold, unsafe: [] });
    if (begun) handover.forgetUnsafe();
    this.setUpBy = NOBODY;
    return begun && ordered.handsOn ? handover.letGo() : undefined;
  }

  private async makeSafe(handover: Handover, cause: string): Promise<void> {
    const failure = await handover.makeSafe(cause, () => this.isFree());
    if (failure) this.log.error(`The bench could not be made safe: ${failure}`);
    this.remember({ owed: undefined, unsafe: handover.unsafe, failure: failure ?? this.stored.failure });
  }

  private isFree(): boolean {
    return !this.stored.hold;
  }

  /** For what gives access, which counts only once it is on disk. */
  private promise(changes: Partial<StoredHold>): boolean {
    try {
      this.state.set('hold', { ...this.stored, ...changes });
    } catch (error) {
      this.log.error({ err: error }, 'Cannot store the hold');
      return false;
    }
    this.stored = { ...this.stored, ...changes };
    return true;
  }

  /** For what must take effect even on a full disk. */
  private remember(changes: Partial<StoredHold>): void {
    if (!this.promise(changes)) this.stored = { ...this.stored, ...changes };
  }
}

function madeSafe(cause: string): Surprise {
  return { text: `The bench was put in its safe state, because ${cause}.`, heard: [] };
}
