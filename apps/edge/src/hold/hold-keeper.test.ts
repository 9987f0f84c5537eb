import { pino } from 'pino';
import { afterEach, beforeEach, describe, expect, it, vi } from 'vitest';
import { Hold, Order } from '#contracts/link';
import { GatewayClock } from '../link/gateway-clock.ts';
import { HoldKeeper } from './hold-keeper.ts';

const MINUTE = 60_000;

/** A keeper on a disk that outlives it, whose bench takes a second to make safe. */
class Rig {
  readonly done: string[] = [];
  keeper!: HoldKeeper;
  diskIsFull = false;
  failure?: string;
  private disk = '{}';
  private clock!: GatewayClock;

  constructor() {
    this.restart();
    this.link();
  }

  restart(): void {
    vi.clearAllTimers();
    this.clock = new GatewayClock();
    const state = {
      get: (name) => JSON.parse(this.disk)[name],
      set: (name, value) => {
        if (this.diskIsFull) throw new Error('disk full');
        this.disk = JSON.stringify({ [name]: value });
      },
    };
    this.keeper = new HoldKeeper(state, this.clock, pino({ level: 'silent' }));
    const slowly = (what: string) =>
      new Promise<void>((resolve) => setTimeout(resolve, 1000)).then(() => void this.done.push(what));
    this.keeper.start({
      shutOut() {},
      forgetUnsafe() {},
      makeSafe: () => slowly('safe').then(() => this.failure),
      letGo: () => slowly('let go'),
    });
    this.keeper.devicesStarted();
  }

  link(): void {
    this.clock.set(Date.now());
  }

  order(id: string, more = {}): void {
    this.keeper.obey(
      Order.create({ hold: Hold.create({ id, user: id, endsAt: Date.now() + 10 * MINUTE, ...more }) }),
    );
  }

  stop(untilResumed = false): void {
    this.keeper.stop({ id: String(Math.random()), by: 'first', reason: '', untilResumed, at: Date.now() });
  }

  admits(holdId: string, generation = this.keeper.status.generation): boolean {
    try {
      this.keeper.assertCurrent({ generation, hold_id: holdId, sub: holdId } as any, 'write', Date.now() + 1);
      return true;
    } catch {
      return false;
    }
  }
}

const pass = (milliseconds: number) => vi.advanceTimersByTimeAsync(milliseconds);
let rig: Rig;
beforeEach(() => {
  vi.useFakeTimers();
  rig = new Rig();
});
afterEach(() => void vi.useRealTimers());

const STATES: Record<string, () => unknown> = {
  held: () => rig.order('first'),
  'letting go': () => rig.order('first', { handsOn: true }),
  'hands-on': () => (rig.order('first', { handsOn: true }), pass(1000)),
  'being stopped': () => (rig.order('first'), rig.stop()),
  stopped: () => (rig.order('first'), rig.stop(), pass(1000)),
  restarted: () => (rig.order('first'), rig.restart(), rig.link()),
  'on a full disk': () => (rig.order('first'), (rig.diskIsFull = true)),
};

const ENDINGS: Record<string, () => unknown> = {
  'a release': () => rig.order(''),
  'an order for the next hold': () => rig.order('next'),
  'its time': () => pass(10 * MINUTE + 200),
  'a release and then a crash': () => (rig.order(''), rig.restart(), rig.link(), rig.order('')),
  'a restart without a gateway': () => (rig.restart(), pass(MINUTE + 200)),
};

describe.each(Object.keys(STATES))('P5: a hold that is %s', (state) => {
  it.each(Object.keys(ENDINGS))('ends by %s, and nobody follows before the bench is safe', async (ending) => {
    await STATES[state]();
    const { generation } = rig.keeper.status;
    rig.done.length = 0;
    await ENDINGS[ending]();
    rig.diskIsFull = false;
    expect([rig.admits('first', generation), rig.admits('first')]).toEqual([false, false]);
    rig.link();
    rig.order('next');
    for (let waited = 0; waited < 3000 && !rig.admits('next'); waited += 100) await pass(100);
    expect([rig.done.at(-1), rig.admits('next'), rig.keeper.status.busy]).toEqual(['safe', true, false]);
    expect(rig.keeper.status.generation).toBeGreaterThan(generation);
  });
});

it('P5: a restart switches nothing off if the time is learnt within a minute', async () => {
  rig.order('first');
  rig.restart();
  expect(rig.keeper.resuming).toBe(true);
  await pass(MINUTE - 1000);
  rig.link();
  await pass(5 * MINUTE);
  expect([rig.done, rig.admits('first')]).toEqual([[], true]);
});

it('takes up again a hold that it had ended, and tells the holder once', async () => {
  rig.order('first');
  rig.restart();
  await pass(MINUTE + 2000);
  rig.link();
  rig.order('first');
  const call = (madeAt: number) => () =>
    rig.keeper.assertNoSurprise({ hold_id: 'first', sub: 'first' } as any, { device: 'any', madeAt });
  for (const madeAt of [Date.now(), Date.now() - 1])
    expect(call(madeAt)).toThrow(/safe state, because the edge restarted/);
  expect(call(Date.now() + 2)).not.toThrow();
});

it('P5: after a failed safe state nobody follows, even across a restart, until the gateway has it on record', async () => {
  rig.order('first');
  rig.failure = 'the relay stuck';
  rig.order('next');
  await pass(2000);
  rig.restart();
  rig.link();
  rig.order('next');
  expect([rig.keeper.status.failure, rig.admits('next')]).toEqual(['the relay stuck', false]);
  rig.keeper.obey(Order.create({ failureRecorded: true }));
  expect(rig.admits('next')).toBe(true);
});

it('P4: an extension that cannot be stored does not count', async () => {
  rig.order('first');
  rig.diskIsFull = true;
  rig.order('first', { endsAt: Date.now() + 60 * MINUTE });
  await pass(11 * MINUTE);
  expect(rig.done).toEqual(['safe']);
});

it("P9: Stop works on a full disk, and a person's Stop outlives a restart and the hold", async () => {
  rig.order('first');
  rig.diskIsFull = true;
  rig.stop(true);
  await pass(1000);
  expect([rig.done, rig.admits('first')]).toEqual([['safe'], false]);
  rig.diskIsFull = false;
  rig.order('next');
  rig.restart();
  rig.link();
  rig.order('next');
  await pass(1000);
  expect(rig.admits('next')).toBe(false);
  rig.keeper.resume();
  expect(rig.admits('next')).toBe(true);
});

it('P9: Stops that come out of order run once each, and bar a write made between them', async () => {
  rig.order('first');
  await pass(2000);
  const now = Date.now();
  const stop = (id: string, at: number) =>
    rig.keeper.stop({ id, by: 'first', reason: '', untilResumed: false, at });
  stop('later', now - 100);
  stop('earlier', now - 900);
  await pass(3000);
  const { generation } = rig.keeper.status;
  stop('later', now - 100);
  expect(rig.keeper.status.generation).toBe(generation);
  const write = (madeAt: number) => () =>
    rig.keeper.assertCurrent({ generation, hold_id: 'first', sub: 'first' } as any, 'write', madeAt);
  expect(write(now - 500)).toThrow('was stopped');
  expect(write(now)).not.toThrow();
});
