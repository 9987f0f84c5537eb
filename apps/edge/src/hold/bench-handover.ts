import { setTimeout as sleep } from 'node:timers/promises';
import { BenchgateError, messageOf } from '#contracts/errors';
import type { ToolStep } from '#contracts/safe-state';
import type { BenchDevice } from '../devices/bench-device.js';
import type { Bench } from '../devices/bench.js';
import type { OpenCalls } from '../executor/open-calls.js';
import type { OwnCalls } from '../executor/own-calls.js';
import type { Handover } from './hold-keeper.js';
import type { Refit, RefitTools } from './refit.js';

/** How long a Stop lets a device operation in flight finish. */
export const STOP_GRACE_MS = 2000;
const STOP_RESTART_MS = 2000;
/** Long enough for an app that was just killed to start again. */
const READY_WITHIN_MS = 10_000;

/** Clears the bench of its callers, and runs the safe state on the edge's own authority. */
export class BenchHandover implements Handover {
  private hurried = Promise.withResolvers<undefined>();
  private isHurried = false;
  private onStop?: () => void;
  private withinHold: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly bench: Bench,
    private readonly calls: OpenCalls,
    private readonly own: OwnCalls,
    private readonly refits: Refit[],
  ) {}

  get hasRefits(): boolean {
    return this.refits.some(({ isDue }) => isDue);
  }

  get unsafe(): string[] {
    return this.bench.all.filter(({ written }) => written).map(({ name }) => name);
  }

  shutOut({ hurry }: { hurry: boolean }): void {
    const lingering = this.calls.interruptAll({ isStop: hurry });
    if (!hurry) return;
    this.bench.emit('stopped');
    this.isHurried = true;
    this.hurried.resolve(undefined);
    this.onStop?.();
    setTimeout(() => {
      for (const device of lingering()) this.bench.device(device).driver.abandon('the bench was stopped');
    }, STOP_GRACE_MS).unref();
  }

  async makeSafe(cause: string, isFree: () => boolean): Promise<string | undefined> {
    // A handover cuts no power under an operation in flight, on any device. A Stop does not wait for that.
    await Promise.race([this.calls.drain(), this.hurried.promise]);
    await Promise.race([this.bench.takeBack(), this.hurried.promise]);
    // Only the last run counts: the build or app that broke an earlier one is gone by then.
    let unsafe: string | undefined;
    const tools: RefitTools = {
      runSafeState: async () => (unsafe = await this.runSafeState(cause)),
      unlessStopped: async (work) => {
        await Promise.race([work, this.hurried.promise]);
        if (this.isHurried) throw new BenchgateError('bench_stopped', 'The bench was stopped.');
      },
    };
    await tools.runSafeState();
    await this.settle(tools);
    const failures = [];
    for (const refit of this.refits)
      if (refit.isDue && isFree() && !this.isHurried) failures.push(await refit.carryOut(tools));
    this.isHurried = false;
    this.hurried = Promise.withResolvers();
    return [...failures, unsafe].filter(Boolean).join(' ') || undefined;
  }

  /** For a job, which it must not wait for. Those of several jobs take turns, to keep the steps in order. */
  makeSafeWithinHold(cause: string): Promise<string | undefined> {
    const failure = this.withinHold.then(async () => inWords(await this.runSteps(cause)));
    this.withinHold = failure;
    return failure;
  }

  letGo(): Promise<void> {
    return this.calls.drain().then(() => this.bench.letGo());
  }

  forgetUnsafe(): void {
    for (const device of this.bench.all) device.written = device.missedSafeState = false;
  }

  /** A write in doubt may have gone on past the safe state, which therefore runs again once it is over (P5). */
  private async settle({ runSafeState }: RefitTools): Promise<void> {
    const doubted = this.bench.all.filter(({ inDoubt }) => inDoubt);
    const settled = Promise.all(doubted.map(async ({ driver }) => driver.settle?.()));
    while (doubted.some(({ inDoubt }) => inDoubt)) {
      const stopped = new Promise<void>((resolve) => (this.onStop = resolve));
      const inDoubt = await Promise.race([settled.then(() => false), stopped.then(() => true)]);
      for (const device of doubted) Object.assign(device, { inDoubt, written: true });
      await runSafeState();
    }
  }

  private async runSafeState(cause: string): Promise<string | undefined> {
    const failures = await this.runSteps(cause);
    await this.calls.drain();
    for (const device of this.bench.all) device.written &&= failures.has(device);
    return inWords(failures);
  }

  /** A step that fails does not stop the others: whatever can be switched off should be. */
  private async runSteps(cause: string): Promise<Map<BenchDevice, string>> {
    const failures = new Map<BenchDevice, string>();
    const run = async (device: BenchDevice, step: ToolStep): Promise<void> => {
      await this.run(device, step, cause).catch((error: unknown) => {
        failures.set(device, failures.get(device) ?? `${device.name} ${step.tool}: ${messageOf(error)}`);
      });
    };
    const putOff = new Map<BenchDevice, ToolStep[]>();
    for (const device of this.bench.all) device.missedSafeState = false;
    for (const step of this.bench.safeState) {
      if ('waitMs' in step) {
        await sleep(step.waitMs);
        continue;
      }
      const device = this.bench.device(step.device);
      if (!putOff.has(device) && (await this.isThereInTime(device))) await run(device, step);
      else putOff.set(device, [...(putOff.get(device) ?? []), step]);
    }
    await Promise.all(
      this.bench.all.map(async (device) => {
        for (const step of [...(putOff.get(device) ?? []), ...(device.descriptor.safeState ?? [])])
          await run(device, step);
      }),
    );
    return failures;
  }

  /** A Stop waits a moment for an app that is starting, or that it has just killed, and not at all for one that was away. */
  private async isThereInTime(device: BenchDevice): Promise<boolean> {
    const restartMs = ['failed', 'unplugged'].includes(device.descriptor.state) ? 0 : STOP_RESTART_MS;
    await this.calls.drain(device.name);
    if (device.descriptor.state === 'ready' || !device.written) return true;
    return Promise.race([
      this.awaitDevice(device).then(() => true),
      this.hurried.promise.then(() => sleep(restartMs, false)),
    ]);
  }

  private async awaitDevice(device: BenchDevice): Promise<void> {
    if (!device.missedSafeState) device.missedSafeState = !(await device.whenReady(READY_WITHIN_MS));
  }

  private async run(device: BenchDevice, step: ToolStep, cause: string): Promise<void> {
    await this.calls.drain(device.name);
    // A board that has been unplugged since before anyone wrote to it has nothing to undo.
    if (!device.written && device.descriptor.state !== 'ready') return;
    await this.awaitDevice(device);
    await this.own.make(device, step, `safe state: ${cause}`);
  }
}

function inWords(failures: Map<BenchDevice, string>): string | undefined {
  return [...failures.values()].join(' ') || undefined;
}
