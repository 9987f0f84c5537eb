import { hash } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Cluster } from '../support/cluster.ts';
import type { TestBench } from '../support/lab.ts';

export class Dice {
  private readonly seed: number;
  private rolls = 0;

  constructor(seed: number) {
    this.seed = seed;
  }

  between(least: number, most: number): number {
    return (
      least + (hash('sha256', `${this.seed} ${this.rolls++}`, 'buffer').readUInt32BE() % (most - least + 1))
    );
  }

  pick<T>(all: T[]): T {
    return all[this.between(0, all.length - 1)];
  }

  shuffled<T>(all: T[]): T[] {
    const left = [...all];
    return all.map(() => left.splice(this.between(0, left.length - 1), 1)[0]);
  }
}

/** What one fault strikes. Faults that overlap strike different ones. */
export interface Victims {
  cluster: Cluster;
  replica: Cluster['replicas'][number];
  benches: TestBench[];
  /** From just over a hold's length to past the silence that ends a link. */
  ms: number;
}

async function freeze(processes: { kill(signal: NodeJS.Signals): unknown }[], ms: number): Promise<void> {
  for (const process of processes) process.kill('SIGSTOP');
  await sleep(ms);
  for (const process of processes) process.kill('SIGCONT');
}

/** Each resolves once what it broke is running again. */
export const FAULTS = {
  async killReplica({ replica }) {
    await replica.stop('SIGKILL');
    await replica.start();
  },
  freezeReplica: ({ replica, ms }) => freeze([replica.process.child], ms),
  async killEdges({ cluster, benches }) {
    await Promise.all(benches.map(({ edge }) => edge.stop('SIGKILL')));
    for (const bench of benches) cluster.relaunch(bench);
  },
  freezeEdges: ({ benches, ms }) =>
    freeze(
      benches.map(({ edge }) => edge.child),
      ms,
    ),
  async cutLinks({ cluster, benches, ms }) {
    for (let cuts = 0; cuts < 3; cuts++, await sleep(ms / 3))
      for (const bench of benches) cluster.lines.get(bench)?.cut();
  },
  async stallLinks({ cluster, benches, ms }) {
    const resumes = benches.map((bench) => cluster.lines.get(bench)?.stall());
    await sleep(ms);
    for (const resume of resumes) resume?.();
  },
  async restartPostgres({ cluster, ms }) {
    await cluster.lab.postgres.stop();
    await sleep(ms / 2);
    await cluster.lab.postgres.resume();
  },
} satisfies Record<string, (victims: Victims) => Promise<void>>;
