import { expect, it, vi } from 'vitest';
import { GatewayConfig } from './config.js';
import { log } from './log.js';

const settings = (environment: NodeJS.ProcessEnv, flags = {}) =>
  new GatewayConfig({ dataDir: 'data', ...flags }, environment).settings;

it('takes a flag from the environment, unless the flag is given', () => {
  const environment = {
    BENCHGATE_PORT: '80',
    BENCHGATE_GRPC_PORT: '81',
    BENCHGATE_HOST: '',
    BENCHGATE_TLS: 'false',
    BENCHGATE_BEHIND_PROXY: 'true',
    BENCHGATE_PUBLIC_URL: 'https://lab.example.com',
  };
  expect(settings(environment, { port: '90' })).toMatchObject({
    port: 90,
    grpcPort: 81,
    host: '127.0.0.1',
    tls: false,
    behindProxy: true,
  });
});

it('names every bad setting as it was given, and shows no value', () => {
  const start = () =>
    settings({ BENCHGATE_TLS: 'maybe', BENCHGATE_SECRET: 'hunter2' }, { grpcAddress: 'https://lab' });
  expect(start).toThrow(/^--grpc-address: .*\nBENCHGATE_TLS: must be true or false\nBENCHGATE_SECRET: /);
  expect(start).not.toThrow(/hunter2/);
});

it.each([
  ['BENCHGATE_SECOND_APROVER', 'BENCHGATE_SECOND_APPROVER'],
  ['BENCHGATE_SECERT', 'BENCHGATE_SECRET'],
  ['BENCHGATE_POT', 'BENCHGATE_PORT'],
  ['BENCHGATE_ARTIFACT_DAY', 'BENCHGATE_ARTIFACT_DAYS'],
  ['BENCHGATE_DATABASE_URL', 'DATABASE_URL'],
])('refuses %s, and suggests %s', (typed, meant) => {
  expect(() => settings({ [typed]: '1' })).toThrow(
    `${typed}: there is no such setting. Did you mean ${meant}?`,
  );
});

it("warns of a variable that is like no setting, but not of a client's or an edge's", () => {
  const warn = vi.spyOn(log, 'warn').mockReturnValue();
  settings({ BENCHGATE_COLOUR: 'red', BENCHGATE_URL: 'x', BENCHGATE_FRONTPANEL_LIB: 'x', EDITOR: 'vi' });
  expect(warn.mock.calls).toEqual([[expect.stringMatching(/^BENCHGATE_COLOUR is no setting/)]]);
});
