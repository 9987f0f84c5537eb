import type { Progress } from './tools.js';

const BURST = 20;
const THEN_EVERY_MS = 100;
const LONGEST_MESSAGE = 500;

/** One call's `progress`. Reports that are malformed or come too fast are dropped, and never fail the call. */
export function limitProgress(report: (progress: Progress) => void): (progress: Progress) => void {
  let paidUntil = -Infinity;
  return ({ progress, total, message }) => {
    const now = performance.now();
    if (!Number.isFinite(progress) || paidUntil - now > (BURST - 1) * THEN_EVERY_MS) return;
    paidUntil = Math.max(paidUntil, now) + THEN_EVERY_MS;
    report({
      progress,
      total: Number.isFinite(total) ? total : undefined,
      message: typeof message === 'string' ? message.slice(0, LONGEST_MESSAGE) : undefined,
    });
  };
}
