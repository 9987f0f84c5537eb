import { afterEach, beforeEach, expect, it, vi } from 'vitest';
import { GatewayClock } from './gateway-clock.js';

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

it("ignores the PC's clock, and a reading that was held up on the way", () => {
  const clock = new GatewayClock();
  clock.set(1000);
  vi.setSystemTime(Date.UTC(2001, 0));
  const askedAt = performance.now();
  vi.advanceTimersByTime(8000);
  clock.correct(1001, askedAt);
  expect(clock.now()).toBe(9000);
});

it.each([500, 1500])('follows a prompt reading of %d', (reading) => {
  const clock = new GatewayClock();
  clock.set(1000);
  clock.correct(reading, performance.now());
  expect(clock.now()).toBe(reading);
});
