import { spawnSync } from 'node:child_process';
import { expect, it } from 'vitest';
import { GatewayConfig } from '../../apps/gateway/src/config.ts';
import { ROOT } from '../support/command.ts';

const VARIABLES = {
  POSTGRES_PASSWORD: 'abc123',
  BENCHGATE_SECRET: 's'.repeat(32),
  BENCHGATE_PUBLIC_URL: 'https://lab.example.com:3737',
};

function config(variables: object) {
  const args = [
    '--file',
    `${ROOT}deploy/compose.yaml`,
    '--env-file',
    '/dev/null',
    'config',
    '--format',
    'json',
  ];
  return spawnSync('docker-compose', args, {
    env: { PATH: process.env.PATH, ...variables },
    encoding: 'utf8',
  });
}

it('gives the gateway settings that it takes, for a Postgres that is not published', () => {
  const { status, stdout, stderr } = config(VARIABLES);
  expect(status, stderr).toBe(0);
  const { gateway, postgres } = JSON.parse(stdout).services;
  const { settings } = new GatewayConfig({ dataDir: '/data' }, gateway.environment);
  expect(new URL(String(settings.DATABASE_URL))).toMatchObject({
    hostname: 'postgres',
    username: postgres.environment.POSTGRES_USER,
    password: postgres.environment.POSTGRES_PASSWORD,
  });
  expect(gateway.ports.map(({ target }) => target)).toEqual([settings.port, settings.port + 1]);
  expect(postgres.ports).toBeUndefined();
});

it.each(Object.keys(VARIABLES))('has no default for %s', (name) => {
  expect(config({ ...VARIABLES, [name]: '' })).toMatchObject({
    status: 1,
    stderr: expect.stringContaining(name),
  });
});
