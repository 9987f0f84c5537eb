import { BenchgateError, messageOf } from '#contracts/errors';
import type { InstrumentTool, SweepRun } from '#contracts/instruments';
import { propertiesOf, type JsonObject } from '#contracts/json';
import { validatorFor } from '#rules/schemas';
import type { BenchDevice } from '../devices/bench-device.js';
import type { JobSort, RunningJob } from './running-job.js';

const STEP_MS = 50;
/** Twelve digits hide binary rounding, and no instrument resolves more. */
const STEP_DIGITS = 12;

type Sweeping = NonNullable<InstrumentTool['sweep']>;

export const SWEEP: JobSort<SweepRun> = {
  noun: 'sweep',
  work: (running, run) => new Sweep(running, run).carryOut(),
};

/** Moves one setting to a target at a rate. However it ends, the setting stays where it has got to. */
class Sweep {
  private readonly device: BenchDevice;
  private readonly how: Sweeping;
  private readonly target: number;
  private start?: number;

  constructor(
    private readonly running: RunningJob,
    private readonly run: SweepRun,
  ) {
    this.device = running.parts.bench.device(run.device);
    const { sweep } = this.device.tool(run.tool);
    if (!sweep)
      throw new BenchgateError('device_changed', `${run.tool} can no longer be swept. Nothing was run.`);
    this.how = sweep;
    this.target = Number(run.args[sweep.argument]);
    this.report(null);
  }

  async carryOut(): Promise<string> {
    const { ramp } = this.how;
    await (ramp ? this.watchRamp(ramp) : this.step());
    return JSON.stringify({
      sweep_id: this.running.job.id,
      status: 'completed',
      ...this.running.output.last,
    });
  }

  /** A slow instrument makes it slower, never faster or coarser. */
  private async step(): Promise<void> {
    const { running, run, target } = this;
    const start = await this.read();
    if (start === null)
      throw new BenchgateError('device_error', `${run.tool} has no present value to start from.`);
    const outside = validatorFor(this.device.tool(run.tool).inputSchema)({
      ...run.args,
      [this.how.argument]: start,
    });
    if (outside)
      throw new BenchgateError(
        'conflict',
        `${run.tool} is at ${start} now, where no sweep can start: ${outside}. Set it directly first.`,
      );
    const neededMs = (1000 * Math.abs(target - start)) / run.sweepRate;
    if (neededMs > run.timeoutMs)
      throw new BenchgateError(
        'invalid_arguments',
        `From ${start} the sweep takes ${Math.ceil(neededMs)} ms, so "timeout_ms" must be more than that. Nothing was changed.`,
      );
    const steps = Math.max(1, Math.ceil(neededMs / STEP_MS));
    for (let step = 1, lastAt = performance.now(); step <= steps; step++) {
      const value =
        step === steps
          ? target
          : Number((start + ((target - start) * step) / steps).toPrecision(STEP_DIGITS));
      await running.sleep(step === 1 ? 0 : lastAt + neededMs / steps - performance.now());
      lastAt = performance.now();
      await this.call(run.tool, { ...run.args, [this.how.argument]: value });
      this.report(value);
    }
  }

  private async watchRamp({ start, check, stop, pollMs }: NonNullable<Sweeping['ramp']>): Promise<void> {
    const { running, device } = this;
    const { args } = this.run;
    await this.read();
    try {
      await this.call(start, args);
      for (let isIdle = false; !isIdle; await this.read()) {
        await running.sleep(pollMs);
        isIdle = (await this.call(check, this.argumentsOf(check, args))).idle === true;
      }
    } catch (error) {
      // Its caller's authority may be gone by now. If it never had the device, the ramp there is another's.
      if (device.lockedBy === running.job.id)
        await running.parts.own
          .make(
            device,
            { tool: stop, args: this.argumentsOf(stop, args) },
            `sweep ${running.job.id} ended early`,
          )
          .then(
            () => running.log.add('The ramp was stopped.'),
            (failure: unknown) =>
              running.log.add(`error: The ramp may still be running. ${messageOf(failure)}`),
          );
      throw error;
    }
  }

  private async read(): Promise<number | null> {
    const { read } = this.how;
    const { value } = read ? await this.call(read, this.argumentsOf(read, this.run.args)) : { value: null };
    const current = typeof value === 'number' ? value : null;
    this.report(current);
    return current;
  }

  private report(current: number | null): void {
    const { running, target } = this;
    const last = {
      instrument_id: `${running.parts.bench.name}/${this.device.name}`,
      current_value: current,
      target_value: target,
      sweep_rate: this.run.sweepRate,
    };
    this.start ??= current ?? undefined;
    const progress = Math.abs((current ?? 0) - (this.start ?? 0));
    const total = this.start === undefined ? undefined : Math.abs(target - this.start);
    running.output.last = last;
    running.job.onProgress?.({ progress, total, message: JSON.stringify(last) });
  }

  private call(tool: string, args: JsonObject): Promise<JsonObject> {
    return this.running.call({ device: this.run.device, serial: this.run.serial, tool }, args);
  }

  private argumentsOf(tool: string, all: JsonObject): JsonObject {
    const wanted = propertiesOf(this.device.declared(tool).inputSchema);
    return Object.fromEntries(Object.entries(all).filter(([name]) => Object.hasOwn(wanted, name)));
  }
}
