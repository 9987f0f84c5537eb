import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, expect, it } from 'vitest';
import { stringify } from 'yaml';
import { Command, ROOT, run } from '../support/command.ts';
import { fileScratch } from '../support/file-scratch.ts';
import { COUNTERS, Lab } from '../support/lab.ts';

const GATEWAY_ONLY =
  /\/dist\/apps\/gateway\/|\/node_modules\/(@nestjs|@prisma|@fastify|@electric-sql|@peculiar|fastify|oidc-provider|openid-client|pdfkit|pg|rxjs|reflect-metadata|standardwebhooks)\//;

const scratch = fileScratch();
const folder = scratch.folder();
const [config, dataDir, commandLog] = ['bench.yaml', 'state', 'commands'].map((name) => join(folder, name));
let lab: Lab;
let joinToken: string;

beforeAll(async () => {
  writeFileSync(config, stringify({ name: 'lab-1', devices: [COUNTERS] }));
  // These are all of PATH, so nothing can be installed on this machine.
  for (const program of ['sudo', 'install', 'systemctl'])
    writeFileSync(join(folder, program), `#!/bin/sh\necho ${program} "$@" >> '${commandLog}'\n`, {
      mode: 0o755,
    });
  lab = await Lab.start(scratch);
  ({ joinToken } = await lab.rest('POST /benches', { bench: 'lab-1' }));
});

const installService = (flags: string[], env = {}) =>
  run(['edge', 'install-service', '--config', config, ...flags], {
    PATH: folder,
    SUDO_USER: undefined,
    BENCHGATE_DATA_DIR: dataDir,
    ...env,
  });

it('changes nothing with --print, and installs nothing for a bench that has not joined', async () => {
  const { stdout } = await installService(['--print', '--join', joinToken]);
  expect(stdout).toContain(`"edge" "--config" "${config}" "--data-dir" "${dataDir}"\n`);
  expect(existsSync(dataDir)).toBe(false);
  expect(await installService([])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('has not joined'),
  });
  expect(existsSync(commandLog)).toBe(false);
});

it('joins first, so that the unit holds no token', async () => {
  const { code, stderr } = await installService(['--join', joinToken], { BENCHGATE_TOKEN: lab.tokens.admin });
  expect(code, stderr).toBe(0);
  const unit = 'benchgate-edge-lab-1.service';
  expect(
    readFileSync(commandLog, 'utf8')
      .replace(/^sudo /gm, '')
      .trim()
      .split('\n'),
  ).toEqual([
    `install -m 644 ${dataDir}/${unit} /etc/systemd/system/${unit}`,
    'systemctl daemon-reload',
    `systemctl enable --now ${unit}`,
  ]);
  const text = readFileSync(join(dataDir, unit), 'utf8');
  expect([joinToken, lab.tokens.admin].filter((secret) => text.includes(secret))).toEqual([]);
});

it("then serves without the token, and loads none of the gateway's dependencies", async () => {
  const moduleLog = join(folder, 'modules');
  const edge = new Command(['edge', '--config', config, '--data-dir', dataDir], {
    NODE_OPTIONS: `--import ${JSON.stringify(`${ROOT}test/support/record-modules.js`)}`,
    MODULE_LOG: moduleLog,
  });
  scratch.defer(() => edge.stop('SIGKILL'));
  await expect.poll(() => lab.codeOf('counters__counter2_step', { direction: 'up' })).toBe('ok');
  expect(await edge.stop()).toBe(0);

  const modules = readFileSync(moduleLog, 'utf8').split('\n');
  // One that is imported, and one that a CommonJS package requires.
  expect(modules).toContainEqual(expect.stringContaining('/executor/execute.js'));
  expect(modules).toContainEqual(expect.stringContaining('/grpc-js/build/src/channel.js'));
  expect(modules.filter((url) => GATEWAY_ONLY.test(url))).toEqual([]);
});
