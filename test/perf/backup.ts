import { randomBytes } from 'node:crypto';
import { join } from 'node:path';
import { run, type Env } from '../support/command.ts';
import { Lab } from '../support/lab.ts';
import { Postgres } from '../support/postgres.ts';
import type { Scratch } from '../support/scratch.ts';
import { writeHistory } from './history-rows.ts';

const PRINT_PEAK = `--import=data:text/javascript,process.on('exit',()=>console.error(JSON.stringify(process.resourceUsage())))`;

async function timed(what: string, args: string[], env: Env): Promise<void> {
  const startedAt = performance.now();
  const { code, stderr } = await run(args, { ...env, NODE_OPTIONS: PRINT_PEAK }, 'a long passphrase\n');
  if (code !== 0) throw new Error(stderr);
  const { maxRSS, userCPUTime, systemCPUTime } = JSON.parse(stderr.trim().split('\n').at(-1));
  const [peakMb, cpuSeconds] = [maxRSS / 1000, (userCPUTime + systemCPUTime) / 1e6];
  console.log(
    `  ${what}: ${((performance.now() - startedAt) / 1000).toFixed(1)} s, ${cpuSeconds.toFixed(1)} s of CPU, ${peakMb.toFixed(0)} MB at most`,
  );
}

/** Time and memory at two sizes, ten times apart. The artifacts are random, which is gzip's worst case. */
export async function backup(scratch: Scratch): Promise<void> {
  for (const scale of [1, 10]) {
    const lab = await Lab.start(scratch);
    await writeHistory(lab, 50_000 * scale);
    for (let count = 0; count < scale; count++) await lab.upload(randomBytes(30e6));
    console.log(`${50_000 * scale} audit rows and ${30 * scale} MB of artifacts`);
    for (const flags of [[], ['--encrypt']]) {
      const file = join(scratch.folder(), 'backup');
      const args = ['backup', file, '--data-dir', lab.dataDir, ...flags];
      await timed(['backup', ...flags].join(' '), args, { DATABASE_URL: lab.postgres.url });
      const target = await Postgres.start(scratch);
      await timed('its restore', ['restore', file, '--data-dir', scratch.folder()], {
        DATABASE_URL: target.url,
      });
    }
  }
}
