import { fork } from 'node:child_process';
import { once } from 'node:events';
import { Lab } from '../support/lab.ts';
import type { Scratch } from '../support/scratch.ts';
import { READ, round } from './calls.ts';
import type { FloodOrder, FloodResult } from './flooder.ts';
import { ERAS, percentile } from './load.ts';
import { steadyCalls } from './steady-calls.ts';

const RATE = 200;
const ROUNDS = 5;
const SECONDS = 4;
const BURST_SECONDS = 1;
const QUIET_CLIENTS = 4;
const QUIET_CALLS_PER_SECOND = 100;

/** One token sends ten times its rate limit, while another reads from the same device. */
export async function flood(scratch: Scratch): Promise<void> {
  const lab = await Lab.start(scratch, { command: 'demo' });
  const endpoint = { url: lab.url, token: await lab.service('flooder', { rate: RATE }) };
  const flooder = fork(new URL('flooder.ts', import.meta.url));
  scratch.defer(() => flooder.kill());
  const floodFor = async (seconds: number): Promise<FloodResult> => {
    flooder.send({ endpoint, perSecond: 10 * RATE, seconds } satisfies FloodOrder);
    return (await once(flooder, 'message'))[0];
  };
  const quietCalls = async (seconds = SECONDS) => {
    const pace = { perSecond: QUIET_CALLS_PER_SECOND / QUIET_CLIENTS, seconds };
    const clients = Array.from({ length: QUIET_CLIENTS }, (_, n) =>
      steadyCalls({ url: lab.url, token: lab.tokens.engineer1 }, ERAS[n % 2], () => READ, pace),
    );
    return (await Promise.all(clients)).flat();
  };

  await Promise.all([quietCalls(), floodFor(SECONDS)]);
  const [alone, burst, beside, refusals]: number[][] = [[], [], [], []];
  let served = 0;
  for (let turn = 0; turn < ROUNDS; turn++) {
    // The flooder's allowance builds up meanwhile, so each flood opens with a burst that is served.
    alone.push(...(await quietCalls()));
    const flooding = floodFor(BURST_SECONDS + SECONDS);
    burst.push(...(await quietCalls(BURST_SECONDS)));
    beside.push(...(await quietCalls()));
    const result = await flooding;
    refusals.push(...result.refusals);
    served += result.served;
  }
  const perSecond = (count: number, seconds: number) => Math.round(count / ROUNDS / seconds);
  const row = (latencies: number[], seconds = SECONDS) => ({
    'calls/s': perSecond(latencies.length, seconds),
    'p50 ms': round(percentile(latencies, 50)),
    'p99 ms': round(percentile(latencies, 99)),
  });
  console.table({
    'The other token, alone': row(alone),
    'The other token, in the opening burst': row(burst, BURST_SECONDS),
    'The other token, in the rest of the flood': row(beside),
    "The flood's refusals": row(refusals, BURST_SECONDS + SECONDS),
  });
  const ratio = round(percentile(beside, 99) / percentile(alone, 99));
  console.log(
    `After the burst, the other token's p99 is ${ratio}x its own. The flood had ${perSecond(served, BURST_SECONDS + SECONDS)} calls/s served.`,
  );
}
