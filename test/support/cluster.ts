import { Balancer } from './balancer.ts';
import { Command, type Env } from './command.ts';
import { headersFor, Lab, TestBench } from './lab.ts';
import { freePort, until, type Scratch } from './scratch.ts';

export class Replica {
  url = '';
  grpcPort = 0;
  process!: Command;
  /** A load balancer's health check would pass. */
  isReady = false;
  private readonly cluster: Cluster;
  private readonly dataDir: string;

  constructor(cluster: Cluster, dataDir: string) {
    this.cluster = cluster;
    this.dataDir = dataDir;
  }

  async start(): Promise<void> {
    const { flags, env, lab } = this.cluster;
    this.url ||= `http://127.0.0.1:${await freePort()}`;
    this.grpcPort ||= await freePort();
    const ports = ['--port', new URL(this.url).port, '--grpc-port', String(this.grpcPort)];
    const process = new Command(['gateway', '--json', '--data-dir', this.dataDir, ...ports, ...flags], {
      DATABASE_URL: lab.postgres.url,
      ...env,
    });
    lab.scratch.defer(() => process.stop('SIGKILL'));
    await (this.process = process).ready();
    this.isReady = true;
  }

  stop(signal: NodeJS.Signals): Promise<number | null> {
    this.isReady = false;
    return this.process.stop(signal);
  }

  async rest(route: string, body?: object, token = this.cluster.lab.tokens.admin, more = {}): Promise<any> {
    const [method, path] = route.split(' ');
    const headers = { ...headersFor(token), 'content-type': 'application/json', ...more };
    return (
      await fetch(`${this.url}/api/v1${path}`, { method, headers, body: body && JSON.stringify(body) })
    ).json();
  }

  call(tool: string, args: object = {}, token?: string): Promise<any> {
    return this.rest(`POST /tools/${tool}`, args, token);
  }
}

/** Replicas on one Postgres. `lab` reaches them through a load balancer, and so does each edge. */
export class Cluster {
  readonly replicas: Replica[] = [];
  readonly lines = new Map<TestBench, Balancer>();
  lab!: Lab;
  flags: string[] = [];
  env: Env = {};

  static async start(scratch: Scratch, size: number, env: Env = {}): Promise<Cluster> {
    const cluster = new Cluster();
    const front = await Balancer.start(scratch);
    front.backends = () => cluster.ready.map(({ url }) => Number(new URL(url).port));
    cluster.flags = ['--public-url', `http://127.0.0.1:${front.port}`];
    cluster.env = {
      BENCHGATE_SECRET: 'the secret that these replicas share',
      BENCHGATE_ARTIFACT_DIR: scratch.folder(),
      BENCHGATE_AUDIT_HEADS_DIR: scratch.folder(),
      ...env,
    };
    // The first start makes the admin.
    const lab = (cluster.lab = await Lab.start(scratch, { flags: cluster.flags, env: cluster.env }));
    await lab.gateway.stop();
    for (let made = 0; made < size; made++) cluster.replicas.push(new Replica(cluster, scratch.folder()));
    await Promise.all(cluster.replicas.map((replica) => replica.start()));
    await cluster.met();
    return cluster;
  }

  get ready(): Replica[] {
    return this.replicas.filter(({ isReady }) => isReady);
  }

  /** Resolves once each replica reaches every other. */
  async met(): Promise<void> {
    for (const replica of this.ready)
      await until('the replicas to meet', async () => {
        const { replicas = [] } = await replica.rest('GET /replicas');
        return replicas.filter(({ reached }) => reached).length === this.ready.length;
      });
  }

  /** Resolves once Postgres shows that the replica has a link. */
  async linkedTo(replica: Replica): Promise<void> {
    await until('the link', async () =>
      (await replica.rest('GET /replicas')).replicas.some(
        ({ address, reached, benches }) =>
          reached && address.endsWith(`:${replica.grpcPort}`) && benches.length > 0,
      ),
    );
  }

  relaunch(bench: TestBench): void {
    bench.launch(['--gateway', `127.0.0.1:${this.lines.get(bench)?.port}`]);
  }

  /** Its edge links to `first` while that is ready. */
  async addBench(
    name: string,
    devices: object[],
    extra: object = {},
    first?: Replica,
    env: Env = {},
  ): Promise<TestBench> {
    const line = await Balancer.start(this.lab.scratch);
    line.backends = () => (first?.isReady ? [first] : this.ready).map(({ grpcPort }) => grpcPort);
    const bench = new TestBench(this.lab, name);
    bench.env = env;
    bench.configure(devices, extra);
    this.lines.set(bench, line);
    const { joinToken } = await this.lab.rest('POST /benches', { bench: name });
    await bench.start(['--join', joinToken, '--gateway', `127.0.0.1:${line.port}`]);
    return bench;
  }
}
