import { observed } from '../../dist/apps/gateway/src/calls/observed.js';
import { auditCommitSeconds } from '../../dist/apps/gateway/src/metrics.js';

const ROUNDS = 1_000_000;
const RISKS = ['read-only', 'write', 'dangerous'];

function time(what: string, work: (round: number) => void): void {
  const runs = Array.from({ length: 5 }, () => {
    const startedAt = performance.now();
    for (let round = 0; round < ROUNDS; round++) work(round);
    return ((performance.now() - startedAt) * 1000) / ROUNDS;
  }).sort((a, b) => a - b);
  console.log(`${what}: ${runs[2].toFixed(2)} µs`);
}

/** What the metrics add to a call. Under load, many calls share one commit. */
export async function metrics(): Promise<void> {
  const entries = RISKS.map((risk) => ({ intent: { risk }, elapsedMs: 0 }));
  time('counting a call', (round) => {
    const entry = entries[round % RISKS.length];
    entry.elapsedMs = performance.now() % 20;
    observed(entry as any, { callId: '', value: '' });
  });
  time('timing a commit', () => auditCommitSeconds.observe((performance.now() % 20) / 1000));
}
