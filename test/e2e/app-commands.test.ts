import { execFile } from 'node:child_process';
import { hash } from 'node:crypto';
import { mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { describe, expect, it } from 'vitest';
import { BENCHGATE, Command, ROOT, run } from '../support/command.ts';
import { fileScratch } from '../support/file-scratch.ts';

const scratch = fileScratch();
const home = scratch.folder();
const HOME = { HOME: home, XDG_CACHE_HOME: home, XDG_DATA_HOME: home, LOCALAPPDATA: home };
const exec = promisify(execFile);

async function app(cwd: string, args: string[], command = BENCHGATE) {
  const options = { cwd, env: { ...process.env, ...HOME } };
  const { code = 0, stdout } = await exec(
    process.execPath,
    [command, 'app', ...args, '--json'],
    options,
  ).catch((failure) => failure);
  return { code, ...JSON.parse(stdout) };
}

/** A new app, with some of its text replaced. */
async function scaffold(edits: Record<string, [string | RegExp, string]> = {}): Promise<string> {
  const { folder } = await app(scratch.folder(), ['new', 'probe']);
  for (const [name, [from, to]] of Object.entries(edits))
    writeFileSync(join(folder, name), readFileSync(join(folder, name), 'utf8').replace(from, to));
  return folder;
}

it("makes, tests, packs, checks and serves an app with only the npm tarball's files", async () => {
  const modules = join(scratch.folder(), 'node_modules');
  const installed = join(modules, 'benchgate');
  mkdirSync(installed, { recursive: true });
  const flags = [
    '--ignore-scripts',
    '--offline',
    '--no-update-notifier',
    '--json',
    '--cache',
    home,
    '--pack-destination',
    modules,
  ];
  const [{ filename }] = JSON.parse((await exec('npm', ['pack', ...flags], { cwd: ROOT })).stdout);
  await exec('tar', ['-xzf', join(modules, filename), '--strip-components=1', '-C', installed]);
  symlinkSync(join(ROOT, 'node_modules'), join(installed, 'node_modules'));
  const command = join(installed, 'dist/apps/cli/src/main.js');

  const empty = scratch.folder();
  const { folder, files } = await app(empty, ['new', 'My Board'], command);
  expect(files).toEqual(expect.arrayContaining(['.gitignore', 'package.json', 'tsconfig.json']));
  const tested = await exec(process.execPath, ['--test', '--test-reporter=tap'], { cwd: folder });
  expect(tested.stdout).toContain('# pass 3');

  const packed = await app(folder, ['pack'], command);
  expect(packed).toMatchObject({
    file: join(folder, 'my_board-0.1.0.fpp'),
    sha256: hash('sha256', readFileSync(packed.file)),
    leftOut: ['.gitignore', 'bench.yaml'],
  });
  expect((await app(empty, ['pack', folder, '--out', 'out/a.fpp'], command)).sha256).toBe(packed.sha256);
  expect(await app(empty, ['check', 'out/a.fpp'], command)).toEqual({
    code: 0,
    ok: true,
    kind: 'my_board',
    version: '0.1.0',
    tools: ['read_status', 'set_level', 'set_enabled'],
    errors: [],
    warnings: [],
  });

  const config = join(folder, 'bench.yaml');
  writeFileSync(config, readFileSync(config, 'utf8').replace('app: .', 'app: my_board-0.1.0.fpp'));
  const up = new Command(
    ['up', '--config', config, '--data-dir', scratch.folder(), '--port', '0', '--json'],
    HOME,
  );
  scratch.defer(() => up.stop());
  const { url, tokens } = await up.ready();
  const [, tool = '', args = ''] =
    /call (\S+) '(.*)'/.exec(readFileSync(join(folder, 'README.md'), 'utf8')) ?? [];
  const called = await run(['call', tool, args], { BENCHGATE_URL: url, BENCHGATE_TOKEN: tokens.admin });
  expect(JSON.parse(called.stdout)).toEqual({ enabled: false, level: 100 });
}, 180_000);

it('never overwrites, and refuses a name that gives no kind', async () => {
  const folder = await scaffold({ 'driver.ts': [/.*/s, 'mine'] });
  expect(await app(folder, ['new', '.'])).toMatchObject({ code: 1, error: { code: 'conflict' } });
  expect(await app(folder, ['pack', '--out', 'driver.ts'])).toMatchObject({ code: 1 });
  expect(readFileSync(join(folder, 'driver.ts'), 'utf8')).toBe('mine');

  const empty = scratch.folder();
  expect((await app(empty, ['new', '7seg'])).error.message).toContain('"7seg" must start with a letter');
  expect(readdirSync(empty)).toEqual([]);
});

describe('app check', () => {
  const MANIFEST = 'frontpanel-app.json';
  const DISABLE = 'driver.setEnabled(enabled)';
  const matching = (patterns: RegExp[]) => patterns.map((pattern) => expect.stringMatching(pattern));

  it.each<[Parameters<typeof scaffold>[0], RegExp[], RegExp[]]>([
    [{ 'mcp.json': ['"maximum": 4095', '"maximum": "high"'] }, [/Left out the tool "set_level"/], []],
    [{ 'bindings.ts': [/.*'read_status'.*/, ''] }, [], [/"read_status" is declared but not registered/]],
    [{ [MANIFEST]: [/"safeState".*/, ''] }, [], [/no "safeState"/]],
    [{ [MANIFEST]: [/"safeState".*\n.*/, ''] }, [], [/no permissions.mcp/]],
    [{ [MANIFEST]: ['"set_enabled"', '"off"'] }, [/Step 1 .*\(off\).*no such tool/], []],
    [{ [MANIFEST]: ['false', '0'] }, [/Step 1 .*"enabled" must be boolean/], []],
    [
      { 'bindings.ts': [/await mcp.register\('set_enabled'[^;]*;/, ''] },
      [/does not register/],
      [/set_enabled/],
    ],
    [{ 'bindings.ts': [DISABLE, 'Promise.reject(new Error("stuck on"))'] }, [/Step 1 .*stuck on/], []],
    [
      {
        'bindings.ts': [DISABLE, '{ for (;;); }'],
        'mcp.json': ['"name": "set_enabled",', '$& "timeoutMs": 50,'],
      },
      [/Step 1 .*more than 50 ms/],
      [],
    ],
    [{ 'bindings.ts': ["'read_status'", "'typo'"] }, [/did not start: "typo" is not declared/], []],
  ])('reports what is wrong, and fails on errors only (%#)', async (edits, errors, warnings) => {
    expect(await app(await scaffold(edits), ['check', '.'])).toMatchObject({
      code: errors.length > 0 ? 1 : 0,
      errors: matching(errors),
      warnings: matching(warnings),
    });
  });
});
