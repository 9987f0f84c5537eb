import type { Command } from 'commander';
import { BenchgateError } from '#contracts/errors';
import { api } from './api.js';
import { persistently } from './await-reservation.js';
import { clientCommand, segment } from './client-command.js';
import { tell } from './output.js';

const RETRY_FOR_MS = 60_000;

const PLACE_FLAGS = {
  '--bench <name>': 'the bench, or bench/device; required',
};
const WAIT_FLAG = { '--no-wait': 'return at once; the bench switches when it is free' };

interface Flags {
  bench?: string;
  wait?: boolean;
}

interface Deployment {
  id?: string;
  bench: string;
  device: string;
  state: 'waiting' | 'done' | 'failed';
  detail?: string;
  running: string | null;
  wanted?: string | null;
  version?: string;
}

export function addDeployCommands(app: Command): void {
  clientCommand(app, {
    usage: 'deploy <path>',
    summary: 'as an admin, have a bench run this folder or .fpp once it is free',
    flags: { ...PLACE_FLAGS, ...WAIT_FLAG },
    run: async ([path], flags: Flags) => {
      const { route, device } = placeOf(flags);
      // Before the upload, so that a bench which takes no deployments says so at once.
      await api('GET', route, { device });
      const { uploadApp } = await import('../apps/upload-app.js');
      const { sha256 } = await uploadApp(String(path));
      return outcomeOf(await api('PUT', route, { device, sha256 }), flags);
    },
    show: deploymentText,
  });

  clientCommand(app, {
    usage: 'rollback',
    summary:
      'as an admin, take back a deployment that is waiting, or else go back to the app that ran before',
    flags: { ...PLACE_FLAGS, '--original': 'to the app that bench.yaml names', ...WAIT_FLAG },
    run: async (_, { original, ...flags }: Flags & { original?: true }) => {
      const { route, device } = placeOf(flags);
      const asked = original
        ? api<Deployment>('PUT', route, { device, sha256: null })
        : api<Deployment>('POST', `${route}/rollback`, { device });
      return outcomeOf(await asked, flags);
    },
    show: deploymentText,
  });

  clientCommand(app, {
    usage: 'status',
    summary: 'as an admin, show which package a device runs, and how its last deployment went',
    flags: PLACE_FLAGS,
    run: (_, flags: Flags) => {
      const { route, device } = placeOf(flags);
      return api<Deployment>('GET', route, { device });
    },
    show: deploymentText,
  });
}

function placeOf({ bench: place }: Flags): { route: string; device?: string } {
  if (!place) throw new BenchgateError('invalid_arguments', 'Give --bench NAME, or --bench NAME/DEVICE.');
  const [bench, device] = place.split('/');
  return { route: `/benches/${segment(bench)}/app`, device };
}

async function outcomeOf(asked: Deployment, { wait }: Flags): Promise<Deployment> {
  const { route, device } = placeOf({ bench: `${asked.bench}/${asked.device}` });
  let [latest, said] = [asked, ''];
  while (wait && latest.state === 'waiting') {
    if (latest.detail && latest.detail !== said)
      tell(`Waiting: ${(said = latest.detail)} It goes ahead even if you leave.`);
    latest = await persistently(
      () => api<Deployment>('GET', route, { device, wait_seconds: 5 }),
      RETRY_FOR_MS,
    );
    if (latest.id !== asked.id)
      throw new BenchgateError('conflict', 'Another deployment has taken the place of this one.');
  }
  if (latest.state === 'failed') throw new BenchgateError('invalid_config', String(latest.detail));
  return latest;
}

function deploymentText({ bench, device, state, detail, running, wanted, version }: Deployment): string {
  const app = running ? `package ${running}` : 'the app that its bench.yaml names';
  const last = {
    done: '',
    waiting: `A switch to ${wanted ?? "bench.yaml's app"} is waiting.`,
    failed: 'The last deployment failed.',
  }[state];
  return [`${bench}/${device} runs ${app}${version ? `, version ${version}` : ''}.`, last, detail]
    .filter(Boolean)
    .join(' ');
}
