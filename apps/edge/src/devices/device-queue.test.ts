import * as fc from 'fast-check';
import { afterEach, beforeEach, expect, it, vi } from 'vitest';
import { Cancellation } from '#contracts/cancellation';
import { DeviceQueue } from './device-queue.js';

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

const tool = (risk: string, timeoutMs = 1000): any => ({ name: 'tool', risk, timeoutMs });
const wait = (ms: number) => new Promise<string>((resolve) => setTimeout(resolve, ms, 'done'));
const settled = (result: Promise<string>) => result.catch(({ code }) => code);

it('starts calls in order, runs a write alone, and never starts a cancelled one', async () => {
  const call = fc.record({
    risk: fc.constantFrom('read-only', 'write'),
    ms: fc.nat(20),
    cancel: fc.boolean(),
  });
  await fc.assert(
    fc.asyncProperty(fc.array(call, { maxLength: 30 }), async (calls) => {
      const queue = new DeviceQueue('device', () => undefined);
      const running: string[] = [];
      const started: number[] = [];
      let overlapped = false;
      const results = calls.map(({ risk, ms, cancel }, index) => {
        const cancellation = new Cancellation();
        const result = queue.run(tool(risk), cancellation, async () => {
          started.push(index);
          overlapped ||= running.push(risk) > 1 && running.includes('write');
          await wait(ms);
          running.splice(running.indexOf(risk), 1);
          return 'done';
        });
        if (cancel) cancellation.request();
        return settled(result);
      });
      await vi.runAllTimersAsync();
      expect(await Promise.all(results)).toEqual(
        calls.map((_, index) => (started.includes(index) ? 'done' : 'cancelled')),
      );
      expect([overlapped, started]).toEqual([false, started.toSorted((a, b) => a - b)]);
    }),
    { seed: 1, numRuns: 200 },
  );
});

it('does not count against a read the time that it spends behind other reads in the device', async () => {
  const queue = new DeviceQueue('device', () => undefined);
  const results = [900, 1800, 2700].map((ms) =>
    settled(queue.run(tool('read-only'), new Cancellation(), () => wait(ms))),
  );
  await vi.runAllTimersAsync();
  expect(await Promise.all(results)).toEqual(['done', 'done', 'done']);
});

it('starts nothing behind a call that timed out until the device has let go of it', async () => {
  const startedAt: number[] = [];
  const stuck = Promise.withResolvers<string>();
  const queue = new DeviceQueue('device', () => setTimeout(stuck.reject, 500));
  const start = Date.now();
  const results = [() => stuck.promise, () => (startedAt.push(Date.now() - start), wait(1))].map((work) =>
    settled(queue.run(tool('write'), new Cancellation(), work)),
  );
  await vi.runAllTimersAsync();
  expect([await Promise.all(results), startedAt]).toEqual([['timeout', 'done'], [1500]]);
});

it('bounds how many calls wait, and for how long', async () => {
  const queue = new DeviceQueue('device', () => undefined);
  const results = Array.from({ length: 1002 }, () =>
    settled(queue.run(tool('write', 60_000), new Cancellation(), () => wait(40_000))),
  );
  expect(await results[1001]).toBe('device_busy');
  await vi.runAllTimersAsync();
  expect(await Promise.all(results.slice(0, 2))).toEqual(['done', 'device_busy']);
});
