import { once } from 'node:events';
import { connect, createServer, type AddressInfo, type Socket } from 'node:net';
import { readFileSync } from 'node:fs';
import { Lab } from '../support/lab.ts';
import type { Scratch } from '../support/scratch.ts';
import { READ, round, WRITE } from './calls.ts';
import { LoadClient, percentile, type Work } from './load.ts';

const CALLS = 1000;
const ONE_WAY_MS = 10;

const scriptOf = (code: string, bench: string): Work => ({ tool: 'run_javascript', args: { bench, code } });

/** Scripts beside the same calls made one by one over MCP, with the edge on loopback and 20 ms away. */
export async function scripts(scratch: Scratch): Promise<void> {
  const lab = await Lab.start(scratch);
  await lab.addBench('near');
  const far = await lab.addBench('far');
  await far.edge.stop();
  const linkPort = Number(readFileSync(`${lab.dataDir}/grpc-port`, 'utf8'));
  await far.start(['--gateway', `127.0.0.1:${await delayedPort(scratch, linkPort)}`]);
  const client = new LoadClient({ url: lab.url, token: lab.tokens.admin }, '2025-11-25');
  await client.open(READ);
  scratch.defer(() => client.close());

  /** Until the history has all of it. */
  const time = async (work: Work, times: number, audited = false): Promise<number> => {
    const start = performance.now();
    for (let call = 0; call < times; call++) await client.call(work);
    if (audited) await lab.history(1);
    return performance.now() - start;
  };
  const on = (bench: string, { tool, args }: Work): Work => ({ tool, args: { ...args, bench } });

  const first = await time(scriptOf('', 'near'), 1);
  const [plain, empty]: number[][] = [[], []];
  for (let turn = 0; turn < 200; turn++) plain.push(await time(on('near', READ), 1));
  for (let turn = 0; turn < 200; turn++) empty.push(await time(scriptOf('', 'near'), 1));
  console.table({
    'plain call': { 'p50 ms': round(percentile(plain, 50)), 'p99 ms': round(percentile(plain, 99)) },
    'empty script': { 'p50 ms': round(percentile(empty, 50)), 'p99 ms': round(percentile(empty, 99)) },
    'first script, with its process and hold': { 'p50 ms': round(first) },
  });

  const rows = {};
  for (const [name, bench, work, count, rounds] of [
    ['reads', 'near', READ, CALLS, 5],
    ['writes', 'near', WRITE, CALLS, 5],
    ['writes, 10x', 'near', WRITE, 10 * CALLS, 1],
    ['writes, 20 ms away', 'far', WRITE, CALLS, 1],
  ] as const) {
    const { tool, args } = on(bench, work);
    const script = scriptOf(
      `for (let n = 0; n < ${count}; n++) await mcp.tools.${tool}(${JSON.stringify(args)})`,
      bench,
    );
    await time({ tool, args }, 100);
    for (let warmUp = 0; warmUp < 3; warmUp++) await time(script, 1);
    const [direct, scripted]: number[][] = [[], []];
    for (let turn = 0; turn < 5; turn++) {
      if (turn < rounds) direct.push(await time({ tool, args }, count, true));
      scripted.push(await time(script, 1, true));
    }
    const [mcp, inner] = [percentile(direct, 50), percentile(scripted, 50)];
    rows[`${count} ${name}`] = {
      'over MCP, ms': Math.round(mcp),
      'in a script, ms': Math.round(inner),
      'x faster': round(mcp / inner),
    };
  }
  console.table(rows);
}

async function delayedPort(scratch: Scratch, port: number): Promise<number> {
  const relay = (from: Socket, to: Socket) =>
    from
      .on('data', (chunk) => setTimeout(() => to.write(chunk), ONE_WAY_MS))
      .on('error', () => undefined)
      .on('close', () => to.destroy());
  const server = createServer({ noDelay: true }, (edge) => {
    const gateway = connect({ port, host: '127.0.0.1', noDelay: true });
    relay(edge, gateway);
    relay(gateway, edge);
  }).listen(0, '127.0.0.1');
  scratch.defer(() => void server.close());
  await once(server, 'listening');
  return (server.address() as AddressInfo).port;
}
