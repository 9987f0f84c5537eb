import { execFileSync } from 'node:child_process';
import { expect, it } from 'vitest';
import { ROOT } from '../support/command.ts';

it('packs what an installation reads, and no tests or sources', () => {
  const json = execFileSync('npm', ['pack', '--dry-run', '--ignore-scripts', '--json'], {
    cwd: ROOT,
    encoding: 'utf8',
    stdio: 'pipe',
  });
  const paths: string[] = JSON.parse(json)[0].files.map(({ path }) => path);

  expect(paths).toEqual(
    expect.arrayContaining([
      'dist/apps/cli/src/main.js',
      'dist/apps/gateway/src/storage/generated/client.js',
      'dist/libs/contracts/src/generated/benchgate/edge/v1/edge.js',
      'dist/libs/frontpanel/src/app.d.ts',
      'dist/dashboard/index.html',
      'deploy/systemd/benchgate-edge.service',
      'deploy/udev/60-benchgate.rules',
      'examples/apps/counters/main.ts',
      'examples/benches/power-1.yaml',
      'prisma/migrations/0001_initial/migration.sql',
      'profiles/keithley_2400.yaml',
      'templates/app/gitignore',
    ]),
  );
  // The template's test is for the user's new app.
  const unwanted = /^(apps|libs|test|dist\/apps\/dashboard)\/|\.(tsx|map|env)$|^(?!templates\/).*\.test\./;
  expect(paths.filter((path) => unwanted.test(path))).toEqual([]);
});
