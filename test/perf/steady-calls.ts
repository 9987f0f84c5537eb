import { setTimeout as sleep } from 'node:timers/promises';
import { LoadClient, type Endpoint, type Era, type Work } from './load.ts';

/** One client's calls on a timetable. Gives their latencies; any failed call fails the run. */
export async function steadyCalls(
  endpoint: Endpoint,
  era: Era,
  workAt: (turn: number) => Work,
  { perSecond, seconds }: { perSecond: number; seconds: number },
): Promise<number[]> {
  const client = new LoadClient(endpoint, era);
  await client.open(workAt(0));
  const latencies: number[] = [];
  const end = performance.now() + seconds * 1000;
  // Clients that start together must not stay in step.
  let due = performance.now() + (Math.random() * 1000) / perSecond;
  for (; Math.max(due, performance.now()) < end; due += 1000 / perSecond) {
    const early = due - performance.now();
    if (early > 0) await sleep(early);
    const sent = performance.now();
    await client.call(workAt(latencies.length));
    latencies.push(performance.now() - sent);
  }
  await client.close();
  return latencies;
}
