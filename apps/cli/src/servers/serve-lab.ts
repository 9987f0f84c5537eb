import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { packagePath } from '#contracts/package-path';
import type { Seed } from '#gateway/start';
import { announce } from './announce.js';
import { defaultDataDir } from './data-dir.js';
import { LocalEdge } from './local-edge.js';
import { stopSignal } from './stop-signal.js';

export interface LabFlags {
  dataDir?: string;
  json?: boolean;
}

const DEMO_BENCHES = packagePath('examples/benches');

const ASKS = { admin: false, danger: 'ask' } as const;
const DEMO_USERS: Seed[] = [
  { user: 'admin', role: 'admin', tokens: { admin: { admin: true, danger: 'allow' } } },
  { user: 'engineer1', role: 'engineer', tokens: { engineer1: ASKS } },
  { user: 'engineer2', role: 'engineer', tokens: { engineer2: ASKS } },
  { user: 'viewer', role: 'viewer', tokens: { viewer: { admin: false, danger: 'deny' } } },
];

export function serveDemo(flags: LabFlags): Promise<void> {
  process.env.BENCHGATE_LOG_LEVEL ??= 'warn';
  const benchFiles = readdirSync(DEMO_BENCHES).map((name) => join(DEMO_BENCHES, name));
  return serve('demo', flags, benchFiles, { seeds: DEMO_USERS, onlyIfNew: false });
}

export function serveOneBench({ config, ...flags }: LabFlags & { config: string }): Promise<void> {
  return serve('up', flags, [config], firstAdmin(flags));
}

export function serveGateway(flags: LabFlags): Promise<void> {
  return serve('gateway', flags, [], firstAdmin(flags));
}

function firstAdmin({ json }: LabFlags): { seeds: Seed[]; onlyIfNew: boolean } {
  const tokens = { admin: { ...ASKS, admin: true }, ...(json ? {} : { ai: ASKS }) };
  return { seeds: [{ user: 'admin', role: 'admin', tokens }], onlyIfNew: true };
}

async function serve(
  command: string,
  flags: LabFlags,
  benchFiles: string[],
  users: { seeds: Seed[]; onlyIfNew: boolean },
): Promise<void> {
  const stopped = stopSignal();
  const { json = false, dataDir = defaultDataDir(command), ...gatewayFlags } = flags;
  const edges = benchFiles.map((file) => new LocalEdge(file));
  const [{ startGateway }, ...benchNames] = await Promise.all([
    import('#gateway/start'),
    ...edges.map((edge) => edge.benchName),
  ]);
  const gateway = await startGateway({ dataDir, ...gatewayFlags });
  try {
    const linked = Promise.all(edges.map((edge) => edge.link(gateway, dataDir)));
    if (await Promise.race([linked, stopped])) {
      // Last, because the first tokens are shown only once and a failed start must not use them up.
      const seeded = await gateway.local.seedUsers(users.seeds, users);
      announce({ ...gateway, benchNames, ...seeded }, json);
      await stopped;
    }
  } finally {
    await Promise.all(edges.map((edge) => edge.stop()));
    await gateway.close();
  }
  process.exit();
}
