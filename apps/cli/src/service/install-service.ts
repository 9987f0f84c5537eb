import { spawnSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { userInfo } from 'node:os';
import { resolve } from 'node:path';
import { BenchgateError } from '#contracts/errors';
import { packagePath } from '#contracts/package-path';
import { prepareEdge, type EdgeOptions } from '#edge/start';
import { defaultDataDir } from '../servers/data-dir.js';
import { scheduledTask } from './scheduled-task.js';
import type { EdgeLaunch, Service } from './service.js';
import { systemdService } from './systemd-service.js';

export type ServiceFlags = Partial<EdgeOptions> & { config: string; print?: boolean };

interface Platform {
  define: (launch: EdgeLaunch) => Service;
  /** What the service takes over from this shell, beside the edge's own variables. */
  variables: string[];
}

const EDGE_VARIABLES = ['BENCHGATE_FRONTPANEL_LIB', 'BENCHGATE_LOG_LEVEL', 'NODE_EXTRA_CA_CERTS'];
const PLATFORMS: Partial<Record<NodeJS.Platform, Platform>> = {
  linux: { define: systemdService, variables: ['PATH', 'LD_LIBRARY_PATH'] },
  win32: { define: scheduledTask, variables: [] },
};

/** The service runs as the caller, on the usual data folder, so that a plain `benchgate edge stop` finds it. */
export async function installService({
  config,
  print,
  join,
  gateway,
  ...flags
}: ServiceFlags): Promise<void> {
  const platform = PLATFORMS[process.platform];
  if (!platform) throw new BenchgateError('invalid_arguments', 'This works on Linux and Windows only.');
  const user = userInfo().username;
  if (user === 'root' && process.env.SUDO_USER)
    throw new BenchgateError(
      'invalid_arguments',
      'Run this without sudo, as the user who should own the edge. It calls sudo where it has to.',
    );

  const edge = await prepareEdge(config);
  const dataDir = resolve(flags.dataDir ?? defaultDataDir('edges', edge.benchName));
  const name = `benchgate-edge-${edge.benchName}`;
  const service = platform.define({
    name,
    user,
    node: process.execPath,
    args: [
      packagePath('dist/apps/cli/src/main.js'),
      'edge',
      '--config',
      resolve(config),
      '--data-dir',
      dataDir,
    ],
    environment: valuesOf([...EDGE_VARIABLES, ...platform.variables]),
    dataDir,
  });
  if (print) return void process.stdout.write(service.definition);

  // Now, so that the service never sees the join token.
  await edge.enrol({ dataDir, join, gateway });
  writeFileSync(service.file, service.definition, service.encoding);
  for (const command of service.commands) run(command);
  console.log([`Installed ${name}, which runs as ${user} from now on.`, ...service.advice].join('\n  '));
  console.log('Stopping it leaves a held bench\'s outputs on. "benchgate edge stop" makes the bench safe.');
}

function valuesOf(variables: string[]): Record<string, string> {
  return Object.fromEntries(
    variables.flatMap((name) => (process.env[name] ? [[name, process.env[name]]] : [])),
  );
}

function run([program, ...args]: Service['commands'][number]): void {
  const { status, signal, error } = spawnSync(program, args, { stdio: 'inherit' });
  if (status === 0) return;
  throw new BenchgateError(
    'unavailable',
    `"${[program, ...args].join(' ')}" failed (${error?.message ?? signal ?? `status ${String(status)}`}). ` +
      "It needs an administrator's rights. The bench has joined, so run this again without --join.",
  );
}
