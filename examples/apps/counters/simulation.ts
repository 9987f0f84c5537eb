import type { Gateware } from 'benchgate/app';
import { CONTROL, COUNT, EVENTS1, EVENTS2, STEP } from './endpoints.ts';

const CLOCKS_PER_MS = 200_000;
const CLOCKS_PER_TICK = { 1: 0x400001, 2: 0x100001 } as const;

/** An 8-bit counter that remembers which values it has had, for the trigger-outs. */
class Counter {
  value = 0;
  private readonly watched: readonly number[];
  private readonly seen = new Set<number>();

  constructor(...watched: number[]) {
    this.watched = watched;
  }

  set(value: number): void {
    this.value = value & 0xff;
    this.count(0);
  }

  count(steps: number): void {
    for (const value of this.watched) if (((value - this.value) & 0xff) <= steps) this.seen.add(value);
    this.value = (this.value + steps) % 256;
  }

  /** Whether it has had this watched value since the last time of asking. */
  hasBeen(value: number): boolean {
    return this.seen.delete(value);
  }
}

/** The Counters design. It needs no timer: each access first applies the ticks that have passed. */
export default function createCounters(nowMs: () => number = () => performance.now()): Gateware {
  const configuredAt = nowMs();
  const ticksApplied = { 1: 0, 2: 0 };
  const counter1 = new Counter(0x00, 0x80);
  const counter2 = new Counter(0xff);
  let control = 0;

  function takeTicks(divider: 1 | 2): number {
    const before = ticksApplied[divider];
    ticksApplied[divider] = Math.floor(((nowMs() - configuredAt) * CLOCKS_PER_MS) / CLOCKS_PER_TICK[divider]);
    return ticksApplied[divider] - before;
  }

  function catchUp(): void {
    const [ticks1, ticks2] = [takeTicks(1), takeTicks(2)];
    if (ticks1 > 0 && control & CONTROL.reset1) counter1.set(0);
    else counter1.count(control & CONTROL.disable1 ? 0 : ticks1);
    counter2.count(control & CONTROL.autocount2 ? ticks2 : 0);
  }

  return {
    wireIn(address, value) {
      catchUp();
      if (address === CONTROL.address) control = value;
    },
    wireOut(address) {
      if (address !== COUNT[1] && address !== COUNT[2]) return 0;
      catchUp();
      return address === COUNT[1] ? counter1.value : counter2.value;
    },
    triggerIn(address, bit) {
      if (address !== STEP.address) return;
      catchUp();
      if (bit === STEP.reset) counter2.set(0);
      if (bit === STEP.up) counter2.set(counter2.value + 1);
      if (bit === STEP.down) counter2.set(counter2.value - 1);
    },
    triggerOut(address) {
      catchUp();
      if (address === EVENTS2.address) return counter2.hasBeen(0xff) ? EVENTS2.isFF : 0;
      if (address !== EVENTS1.address) return 0;
      return (counter1.hasBeen(0x00) ? EVENTS1.is00 : 0) | (counter1.hasBeen(0x80) ? EVENTS1.is80 : 0);
    },
  };
}
