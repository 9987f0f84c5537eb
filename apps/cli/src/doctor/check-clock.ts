import { type Finding, findingsOf } from './finding.js';

// Well above the header's one-second steps and a slow answer.
const TOLERATED_SECONDS = 10;

const found = findingsOf('clock');

/** Never a failure, because an edge keeps time by its gateway's clock. Call it as the header arrives. */
export function checkClock(dateHeader: string | undefined, gateway: string, now = Date.now()): Finding {
  const ahead = Math.floor(now / 1000) - Date.parse(dateHeader ?? '') / 1000;
  if (Number.isNaN(ahead)) return found('skipped', `${gateway} sent no date. Compare the clocks yourself.`);
  const seconds = Math.abs(ahead);
  if (seconds <= TOLERATED_SECONDS) return found('ok', `Within ${seconds + 1} s of the clock at ${gateway}.`);
  return found(
    'warning',
    `This clock is ${seconds} s ${ahead > 0 ? 'ahead of' : 'behind'} that at ${gateway}, so the times in logs here ` +
      'will not match the history. Turn on network time on both machines.',
  );
}
