import { readFileSync } from 'node:fs';
import { Lab } from '../support/lab.ts';
import { Scratch, until } from '../support/scratch.ts';
import { LightEdge } from './light-edge.ts';
import { ListeningClient } from './listening-client.ts';
import { ERAS } from './load.ts';

const BENCHES = 1000;
const USERS = 200;
const CLIENTS_PER_TOKEN = 5;
const AT_ONCE = 8;
const PATIENCE_MS = 120_000;
const REPORT_HEAP = `process.on('SIGUSR2', () => (gc(), console.error('heap', process.memoryUsage().heapUsed)))`;

/** One gateway with a thousand linked benches and two thousand listening clients. */
export class LargeLab {
  readonly lab: Lab;
  readonly edges: LightEdge[] = [];
  readonly clients: ListeningClient[] = [];
  readonly tokens: string[] = [];
  /** The benches that have the Counters app. */
  readonly counters: string[] = [];

  private constructor(lab: Lab) {
    this.lab = lab;
  }

  static async start(scratch: Scratch): Promise<LargeLab> {
    const catalogs = await demoCatalogs();
    const NODE_OPTIONS = `--expose-gc --import=data:text/javascript,${encodeURIComponent(REPORT_HEAP)}`;
    const large = new LargeLab(await Lab.start(scratch, { env: { NODE_OPTIONS } }));
    scratch.defer(() => large.stop());
    await inTurns(BENCHES, (n) => large.addBench(`bench-${n}`, catalogs[n % catalogs.length]));
    await large.allOnline();
    await inTurns(USERS, (n) => large.addUser(`user-${n}`));
    await large.allListening();
    return large;
  }

  /** By the gateway's own account. */
  async allOnline(): Promise<void> {
    const areOnline = async () => (await this.lab.rest('GET /status')).benches?.online === BENCHES;
    await until('every bench', areOnline, PATIENCE_MS, 250);
  }

  async allListening(): Promise<void> {
    await until('every client', () => this.clients.every(({ listening }) => listening), PATIENCE_MS);
  }

  get links(): number {
    return this.edges.reduce((sum, { links }) => sum + links, 0);
  }

  /** The gateway's resident memory, now and at its most. */
  residentMb(): { now: number; most: number } {
    const status = readFileSync(`/proc/${this.lab.gateway.child.pid}/status`, 'utf8');
    const read = (field: string) =>
      Math.round(Number(RegExp(`${field}:\\s+(\\d+)`).exec(status)?.[1]) * 1024e-6);
    return { now: read('VmRSS'), most: read('VmHWM') };
  }

  /** Since the gateway started. Unlike a time on the clock, it hardly depends on what else the machine runs. */
  cpuSeconds(): number {
    const fields = readFileSync(`/proc/${this.lab.gateway.child.pid}/stat`, 'utf8').split(') ')[1].split(' ');
    return (Number(fields[11]) + Number(fields[12])) / 100;
  }

  /** Forces a collection, which also lowers the resident memory for a while. */
  async heapMb(): Promise<number> {
    const { gateway } = this.lab;
    gateway.stderr = '';
    gateway.child.kill('SIGUSR2');
    return Math.round(Number(await until('the heap', () => /heap (\d+)\n/.exec(gateway.stderr)?.[1])) / 1e6);
  }

  private async addBench(bench: string, catalog: string): Promise<void> {
    const { joinToken } = await this.lab.rest('POST /benches', { bench });
    const edge = new LightEdge(joinToken, catalog.replaceAll('"serial":"', `"serial":"${bench}-`));
    this.edges.push(edge);
    if (catalog.includes('"kind":"counters"')) this.counters.push(bench);
    await edge.start(bench);
  }

  private async addUser(user: string): Promise<void> {
    await this.lab.rest('POST /users', { user, role: 'engineer', service: true });
    for (const era of ERAS) {
      const { token } = await this.lab.rest('POST /tokens', { name: era, user });
      this.tokens.push(token);
      for (let n = 0; n < CLIENTS_PER_TOKEN; n++) {
        const client = new ListeningClient(this.lab.url, token, era);
        this.clients.push(client);
        await client.start();
      }
    }
  }

  private async stop(): Promise<void> {
    for (const edge of this.edges) edge.stop();
    await Promise.all(this.clients.map((client) => client.stop()));
  }
}

/** What real edges publish. */
async function demoCatalogs(): Promise<string[]> {
  const scratch = new Scratch();
  try {
    const { postgres } = await Lab.start(scratch, { command: 'demo' });
    return (await postgres.query('SELECT catalog FROM benches ORDER BY name')).map(({ catalog }) => catalog);
  } finally {
    await scratch.dispose();
  }
}

async function inTurns(count: number, act: (n: number) => Promise<void>): Promise<void> {
  let next = 0;
  const work = async () => {
    while (next < count) await act(next++);
  };
  await Promise.all(Array.from({ length: AT_ONCE }, work));
}
