import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { stringify } from 'yaml';
import { Command, ROOT, run, type Env } from './command.ts';
import { Postgres } from './postgres.ts';
import { until, type Scratch } from './scratch.ts';

export const COUNTERS = { name: 'counters', app: `${ROOT}examples/apps/counters`, simulate: true };
/** An app with slow, stuck, dangerous and talkative tools. */
export const PROBE = { name: 'probe', app: `${ROOT}test/support/probe-app`, simulate: true };

export const BRING_UP = { name: 'board', app: 'frontpanel', simulate: true };

/** A step of a safe state that shows in `marks`. */
export const safeMark = (n: number, more = {}) => ({ tool: 'mark', args: { n, ...more } });

export const PASSWORD = 'correct horse battery';

export function headersFor(credential: string): Record<string, string> {
  return credential.includes('=') ? { cookie: credential } : { authorization: `Bearer ${credential}` };
}

export interface LabOptions {
  embedded?: boolean;
  /** `demo` brings its own benches and users. */
  command?: 'gateway' | 'demo';
  flags?: string[];
  env?: Env;
}

/** A real gateway on a database of its own, to which tests add real edges. */
export class Lab {
  url = '';
  tokens: Record<string, string> = {};
  gateway!: Command;
  postgres!: Postgres;
  readonly scratch: Scratch;
  readonly dataDir: string;
  private readonly options: LabOptions;
  private session?: Promise<string>;

  private constructor(scratch: Scratch, options: LabOptions) {
    this.scratch = scratch;
    this.options = options;
    this.dataDir = scratch.folder();
  }

  static async start(scratch: Scratch, options: LabOptions = {}): Promise<Lab> {
    const lab = new Lab(scratch, options);
    if (!options.embedded) lab.postgres = await Postgres.start(scratch);
    scratch.defer(() => lab.gateway.stop('SIGKILL'));
    await lab.startGateway();
    return lab;
  }

  /** Again on the same ports, after the first time. */
  async startGateway(): Promise<void> {
    const { command = 'gateway', flags = [], env } = this.options;
    const port = this.url ? new URL(this.url).port : '0';
    const args = [command, '--json', '--port', port, '--data-dir', this.dataDir, ...flags];
    this.gateway = new Command(args, { DATABASE_URL: this.postgres?.url, ...env });
    const { url, tokens } = await this.gateway.ready();
    this.url = url;
    this.tokens = { ...tokens, ...this.tokens };
  }

  get mcpUrl(): URL {
    return new URL('/mcp', this.url);
  }

  /** The body of the answer, which is `{ error }` for a refusal. */
  async rest(route: string, body?: object, token = this.tokens.admin): Promise<any> {
    const [method, path] = route.split(' ');
    const headers = { ...headersFor(token), 'content-type': 'application/json' };
    return (
      await fetch(`${this.url}/api/v1${path}`, { method, headers, body: body && JSON.stringify(body) })
    ).json();
  }

  call(tool: string, args: object = {}, token?: string): Promise<any> {
    return this.rest(`POST /tools/${tool}`, args, token);
  }

  script(code: string, more: object = {}, token?: string): Promise<any> {
    return this.call('run_javascript', { code, ...more }, token);
  }

  /** The job once it has ended. */
  async jobEnd(id: string, token?: string): Promise<any> {
    return this.rest(`GET /jobs/${id}?wait_seconds=40`, undefined, token);
  }

  /** What `upload_artifact` gives, or `{ error }`. */
  async upload(body: Uint8Array | string, token = this.tokens.admin, query = ''): Promise<any> {
    const headers = { ...headersFor(token), 'content-type': 'application/octet-stream' };
    return (await fetch(`${this.url}/api/v1/artifacts?${query}`, { method: 'POST', headers, body })).json();
  }

  download(id: string, query = '', token = this.tokens.admin): Promise<Response> {
    return fetch(`${this.url}/api/v1/artifacts/${id}/data?${query}`, { headers: headersFor(token) });
  }

  cli(args: string[], token = this.tokens.admin, stdin?: string): ReturnType<typeof run> {
    return run(
      args,
      { BENCHGATE_URL: this.url, BENCHGATE_TOKEN: token, XDG_CACHE_HOME: this.dataDir },
      stdin,
    );
  }

  /** The session's cookie, which `rest` takes in place of a token. */
  async signIn(route: '/session' | '/invitation', body: object): Promise<string> {
    const response = await fetch(`${this.url}/api/v1${route}`, {
      method: 'POST',
      headers: { 'content-type': 'application/json' },
      body: JSON.stringify(body),
    });
    if (!response.ok) throw new Error((await response.json()).error.message);
    return response.headers.getSetCookie()[0].split(';')[0];
  }

  async recover(user: string): Promise<{ password: string; token: string }> {
    return JSON.parse(
      (
        await run(['recover', user, '--json', '--data-dir', this.dataDir], {
          DATABASE_URL: this.postgres?.url,
        })
      ).stdout,
    );
  }

  adminSession(): Promise<string> {
    return (this.session ??= this.recover('admin').then(({ password }) =>
      this.signIn('/session', { user: 'admin', password }),
    ));
  }

  /** A person whom a signed-in admin has invited, with a session and an ordinary token. */
  async person(user: string, role = 'engineer'): Promise<{ session: string; token: string }> {
    const { invitation } = await this.rest('POST /users', { user, role }, await this.adminSession());
    const session = await this.signIn('/invitation', { invitation, password: PASSWORD });
    return { session, token: (await this.rest('POST /tokens', { name: 'test' }, session)).token };
  }

  /** A service account's token. */
  async service(user: string, scope: object = {}, role = 'engineer'): Promise<string> {
    await this.rest('POST /users', { user, role, service: true });
    // Only a person can give more than their own token has.
    const maker = 'danger' in scope && scope.danger === 'allow' ? await this.adminSession() : undefined;
    return (await this.rest('POST /tokens', { name: 'test', user, ...scope }, maker)).token;
  }

  /** What `reserve_bench` gives, or `{ error }`. */
  reserve(request: object, token?: string): Promise<any> {
    return this.rest('POST /reservations', request, token);
  }

  release(which: object = {}, token?: string): Promise<any> {
    return this.rest('POST /reservations/release', which, token);
  }

  async reservation(id: string, token?: string, query = ''): Promise<any> {
    return this.rest(`GET /reservations/${id}?${query}`, undefined, token);
  }

  /** `ok` or the error's code. */
  async codeOf(tool: string, args: object = {}, token?: string): Promise<string> {
    return (await this.call(tool, args, token)).error?.code ?? 'ok';
  }

  async history(limit = 10_000): Promise<any[]> {
    return (await this.rest(`GET /audit?limit=${limit}`)).entries;
  }

  async outcomeOf(callId: string): Promise<string | undefined> {
    return (await this.history()).find(({ id }) => id === callId)?.outcome;
  }

  async addBench(
    name: string,
    devices: object[] = [COUNTERS],
    extra: object = {},
    env: Env = {},
  ): Promise<TestBench> {
    const bench = new TestBench(this, name);
    bench.env = env;
    bench.configure(devices, extra);
    const { joinToken } = await this.rest('POST /benches', { bench: name });
    await bench.start(['--join', joinToken]);
    return bench;
  }
}

export class TestBench {
  edge!: Command;
  env: Env = {};
  readonly name: string;
  readonly folder: string;
  private readonly lab: Lab;

  constructor(lab: Lab, name: string) {
    this.lab = lab;
    this.name = name;
    this.folder = lab.scratch.folder();
  }

  configure(devices: object[], extra: object = {}): void {
    const logged = devices.map((device) =>
      'app' in device ? { simulationLog: 'board.log', ...device } : device,
    );
    writeFileSync(join(this.folder, 'bench.yaml'), stringify({ name: this.name, devices: logged, ...extra }));
  }

  launch(flags: string[] = []): Command {
    const edge = new Command(
      [
        'edge',
        '--config',
        join(this.folder, 'bench.yaml'),
        '--data-dir',
        join(this.folder, 'state'),
        ...flags,
      ],
      this.env,
    );
    this.lab.scratch.defer(() => edge.stop('SIGKILL'));
    return (this.edge = edge);
  }

  async start(flags: string[] = []): Promise<void> {
    const edge = this.launch(flags);
    await until(`${this.name} to link`, () => edge.stderr.includes('Linked') || edge.child.exitCode !== null);
    if (edge.child.exitCode !== null) throw new Error(edge.stderr);
    await this.reaches('online');
  }

  async status(): Promise<any> {
    return this.lab.rest(`GET /status?bench=${this.name}`);
  }

  async reaches(state: string): Promise<void> {
    await until(`${this.name} to be ${state}`, async () => (await this.status()).state === state).catch(
      async (cause) => {
        const facts = [
          JSON.stringify(await this.status()),
          `edge exit code ${this.edge.child.exitCode}`,
          this.edge.stderr,
          this.lab.gateway.stderr,
        ];
        throw new Error(facts.join('\n'), { cause });
      },
    );
  }

  appProcesses(): number {
    return this.appPids().length;
  }

  appPids(): string[] {
    const { pid } = this.edge.child;
    return readFileSync(`/proc/${pid}/task/${pid}/children`, 'utf8').split(' ').filter(Boolean);
  }

  /** Everything that changed the simulated boards, by their own account. */
  boardLog(): any[] {
    const path = join(this.folder, 'board.log');
    return existsSync(path)
      ? readFileSync(path, 'utf8')
          .split('\n')
          .filter(Boolean)
          .map((line) => JSON.parse(line))
      : [];
  }

  /** The numbers that the probe app's tools have written to the board, in order. */
  marks(): number[] {
    return this.boardLog()
      .filter(({ op }) => op === 'register')
      .map(({ value }) => value);
  }
}
