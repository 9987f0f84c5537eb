import { Cluster, type Replica } from '../support/cluster.ts';
import { PROBE } from '../support/lab.ts';
import { until, type Scratch } from '../support/scratch.ts';
import { round } from './calls.ts';
import { percentile } from './load.ts';

const CALLS = 2000;
const CLIENTS = 16;
const KILLS = 5;

/** What forwarding adds to a call, and how soon a killed replica's bench serves again. */
export async function replicas(scratch: Scratch): Promise<void> {
  const cluster = await Cluster.start(scratch, 3);
  await cluster.addBench('far', [PROBE]);
  const owner = (): Promise<Replica> =>
    until('the link', async () => {
      const listed = (await cluster.ready[0].rest('GET /replicas')).replicas;
      const address = listed.find(({ reached, benches }) => reached && benches.length > 0)?.address;
      return cluster.ready.find(({ grpcPort }) => address?.endsWith(`:${grpcPort}`));
    });

  const linked = await owner();
  const [other] = cluster.replicas.filter((replica) => replica !== linked);
  for (const replica of [linked, other]) await reads(replica);
  const [direct, forwarded] = [await reads(linked), await reads(other)];
  console.table({ 'with the link': direct, forwarded });
  console.log(`Forwarded calls/s: ${round(forwarded['calls/s'] / direct['calls/s'])}x`);

  const times = [];
  for (let kills = 0; kills < KILLS; kills++) {
    const killed = await owner();
    const start = performance.now();
    await killed.stop('SIGKILL');
    await until('a call', async () => !(await cluster.ready[0].call('probe__echo')).error);
    times.push(performance.now() - start);
    await killed.start();
    await cluster.met();
  }
  console.log(
    `From a kill to the next answer: p50 ${round(percentile(times, 50))} ms, most ${round(Math.max(...times))} ms`,
  );
}

async function reads(replica: Replica): Promise<Record<string, number>> {
  const timed = async (count: number): Promise<number[]> => {
    const times = [];
    while (times.length < count) {
      const start = performance.now();
      const { error } = await replica.call('probe__echo');
      if (error) throw new Error(error.message);
      times.push(performance.now() - start);
    }
    return times;
  };
  const alone = await timed(CALLS / 4);
  const start = performance.now();
  await Promise.all(Array.from({ length: CLIENTS }, () => timed(CALLS / CLIENTS)));
  return {
    'p50 ms': round(percentile(alone, 50)),
    'calls/s': Math.round((CALLS * 1000) / (performance.now() - start)),
  };
}
