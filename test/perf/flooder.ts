// A process of its own, so that its work is not counted in the other token's latency.
import { setTimeout as sleep } from 'node:timers/promises';
import { READ } from './calls.ts';
import { ERAS, LoadClient, type Endpoint } from './load.ts';

export interface FloodOrder {
  endpoint: Endpoint;
  perSecond: number;
  seconds: number;
}

export interface FloodResult {
  served: number;
  /** The latency of each. */
  refusals: number[];
}

const CONNECTIONS = 32;

async function flood({ endpoint, perSecond, seconds }: FloodOrder): Promise<FloodResult> {
  const result: FloodResult = { served: 0, refusals: [] };
  const start = performance.now();
  const end = start + seconds * 1000;
  let turn = 0;
  const connections = Array.from({ length: CONNECTIONS }, async (_, n) => {
    const client = new LoadClient(endpoint, ERAS[n % 2]);
    await client.open(READ);
    for (let due; Math.max((due = start + (1000 * turn++) / perSecond), performance.now()) < end;) {
      const early = due - performance.now();
      if (early > 0) await sleep(early);
      const sent = performance.now();
      try {
        await client.call(READ);
        result.served++;
      } catch (error) {
        if (!String(error).includes('limit_exceeded')) throw error;
        result.refusals.push(performance.now() - sent);
      }
    }
    await client.close();
  });
  await Promise.all(connections);
  return result;
}

process.on('message', (order: FloodOrder) => void flood(order).then((result) => process.send?.(result)));
