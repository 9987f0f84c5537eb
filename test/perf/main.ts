import { availableParallelism, cpus } from 'node:os';
import { Scratch } from '../support/scratch.ts';
import { apps } from './apps.ts';
import { artifacts } from './artifacts.ts';
import { backup } from './backup.ts';
import { calls, relay } from './calls.ts';
import { dashboard } from './dashboard.ts';
import { flood } from './flood.ts';
import { history } from './history.ts';
import { instruments } from './instruments.ts';
import { metrics } from './metrics.ts';
import { policies } from './policies.ts';
import { profiles } from './profiles.ts';
import { replicas } from './replicas.ts';
import { reservations } from './reservations.ts';
import { scale, soak } from './scale.ts';
import { scripts } from './scripts.ts';
import { sequences } from './sequences.ts';

const BENCHMARKS: Record<string, (scratch: Scratch) => Promise<void>> = {
  calls,
  relay,
  policies,
  history,
  reservations,
  artifacts,
  apps,
  scripts,
  instruments,
  profiles,
  sequences,
  dashboard,
  replicas,
  backup,
  metrics,
  scale,
  soak,
  flood,
};

const names = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(BENCHMARKS);
console.log(`${availableParallelism()} cores of ${cpus()[0].model}, Node ${process.version}`);
for (const name of names) {
  if (!BENCHMARKS[name]) throw new Error(`The benchmarks are: ${Object.keys(BENCHMARKS).join(', ')}`);
  console.log(`\n== ${name}`);
  const scratch = new Scratch();
  try {
    await BENCHMARKS[name](scratch);
  } finally {
    await scratch.dispose();
  }
}
