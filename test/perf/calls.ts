import { readFileSync } from 'node:fs';
import { Lab } from '../support/lab.ts';
import { RelayedBench } from '../support/relayed/relayed-bench.ts';
import type { Scratch } from '../support/scratch.ts';
import { alternate, ERAS, measure, type Endpoint } from './load.ts';
import { PEER_SERVER, startPeer } from './peer.ts';

export const READ = { tool: 'counters__counter2_read', args: { bench: 'fpga-1' } };
export const WRITE = { tool: 'counters__counter2_step', args: { bench: 'fpga-1', direction: 'up' } };
const LOADS = [
  { name: 'reads', work: READ, clients: 32, seconds: 1.5 },
  { name: 'writes', work: WRITE, clients: 32, seconds: 1.5 },
  { name: 'reads', work: READ, clients: 1, seconds: 0.5 },
];

/** Tool calls through a gateway, an edge and the Counters app, beside mcp-proxy. */
export async function calls(scratch: Scratch): Promise<void> {
  const demo = async (options: object): Promise<Endpoint> => {
    const lab = await Lab.start(scratch, { command: 'demo', ...options });
    const { caFile } = await lab.gateway.ready();
    return { url: lab.url, token: lab.tokens.engineer1, ca: caFile && readFileSync(caFile, 'utf8') };
  };
  await compare({
    'mcp-proxy': await startPeer(scratch),
    Postgres: await demo({}),
    'Postgres, HTTPS': await demo({ flags: ['--tls'] }),
    embedded: await demo({ embedded: true }),
  });
}

/** The same stdio server behind each. */
export async function relay(scratch: Scratch): Promise<void> {
  const lab = await Lab.start(scratch);
  await RelayedBench.add(lab, 'fpga-1', [
    { name: 'counters', mcp: PEER_SERVER, risk: { counter2_read: 'read-only' } },
  ]);
  await compare({
    'mcp-proxy': await startPeer(scratch),
    Postgres: { url: lab.url, token: lab.tokens.admin },
  });
}

/** The first is the peer. */
async function compare(endpoints: Record<string, Endpoint>): Promise<void> {
  const servers = Object.entries(endpoints);

  for (const era of ERAS) {
    for (const [, endpoint] of servers)
      for (const work of [READ, WRITE]) await measure(endpoint, era, work, 32, 1.5);
    for (const { name, work, clients, seconds } of LOADS) {
      const results = await alternate(
        servers.map(
          ([, endpoint]) =>
            () =>
              measure(endpoint, era, work, clients, seconds),
        ),
      );
      const [peer] = results;
      console.log(`\n${era}, ${name}, ${clients} at a time`);
      const rows = results.map(({ perSecond, p50, p99 }, index) => [
        servers[index][0],
        {
          'calls/s': Math.round(perSecond),
          'x peer': round(perSecond / peer.perSecond),
          'p50 ms': round(p50),
          'p50 x peer': round(p50 / peer.p50),
          'p99 ms': round(p99),
          'p99 x peer': round(p99 / peer.p99),
        },
      ]);
      console.table(Object.fromEntries(rows));
    }
  }
}

export function round(value: number): number {
  return Number(value.toFixed(2));
}
