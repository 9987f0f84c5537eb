import { chmodSync, readFileSync, symlinkSync, truncateSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, afterEach, expect, it, vi } from 'vitest';
import { Scratch } from '../../test/scratch.js';
import { packApp, packAppWithListing } from './pack-app.js';
import { PACKAGE_LIMITS } from './package-contents.js';
import { unpackApp } from './unpack-app.js';

const scratch = new Scratch();
afterAll(() => scratch.remove());
afterEach(() => vi.unstubAllEnvs());

const APP = { 'assets/größe.bit': 'bits', 'frontpanel-app.json': { name: 'Probe' }, 'main.js': '' };
const folderWith = (files: object) => scratch.writeFolder({ ...APP, ...files });

it('gives the same bytes for the same content, whatever the dates, modes and time zone', async () => {
  vi.stubEnv('TZ', 'Asia/Tokyo');
  const first = await packApp(folderWith({}));
  vi.stubEnv('TZ', 'America/Denver');
  const other = scratch.writeFolder(Object.fromEntries(Object.entries(APP).reverse()));
  utimesSync(join(other, 'main.js'), 1e9, 1e9);
  chmodSync(join(other, 'main.js'), 0o700);
  expect(await packApp(other)).toEqual(first);
  expect(await packApp(folderWith({ 'main.js': ' ' }))).not.toEqual(first);
});

it('packs what unpacks to the same package', async () => {
  const [archive, folder] = [scratch.newPath(), scratch.newPath()];
  writeFileSync(archive, await packApp(folderWith({})));
  await unpackApp(archive, folder);
  expect(readFileSync(join(folder, 'assets/größe.bit'), 'utf8')).toBe('bits');
  expect(await packApp(folder)).toEqual(readFileSync(archive));
});

it('leaves out version control, editors, secrets and earlier packages', async () => {
  const unwanted = ['.env', '.git/config', 'assets/.env.local', 'assets/design.nky', 'main.js~', 'old.FPP'];
  const folder = folderWith(Object.fromEntries(unwanted.map((name) => [name, 'hush'])));
  const { archive, leftOut } = await packAppWithListing(folder);
  expect(archive).toEqual(await packApp(folderWith({})));
  expect(leftOut).toEqual(unwanted.with(1, '.git'));
});

it('keeps of node_modules only what the dependencies need', async () => {
  const needed = {
    'node_modules/@lab/dsp/node_modules/inner/package.json': { dependencies: { hoisted: '1' } },
    'node_modules/@lab/dsp/package.json': {
      dependencies: { inner: '2' },
      optionalDependencies: { gone: '1' },
    },
    'node_modules/hoisted/package.json': { dependencies: { '@lab/dsp': '1' } },
    'node_modules/hoisted/roots.pem': '',
    'package.json': { dependencies: { '@lab/dsp': '1', benchgate: '1' }, devDependencies: { inner: '1' } },
  };
  const folder = folderWith({ ...needed, 'node_modules/inner/a.js': '', 'node_modules/benchgate/a.js': '' });
  expect((await packAppWithListing(folder)).files).toEqual(Object.keys({ ...APP, ...needed }));
});

it.each([
  [{ 'package.json': { dependencies: { dsp: '1' } } }, /depends on "dsp".*npm install/],
  [{ 'package.json': { dependencies: { '../..': '1' } } }, /package.json:\d+: dependencies/],
  [{ 'frontpanel-app.json': { name: 'a', main: '.out/a.js' }, '.out/a.js': '' }, /needs ".*a.js", which/],
  [{ 'frontpanel-app.json': '{' }, /frontpanel-app.json:1: not valid JSON/],
  [{ 'what?.txt': '' }, /"what\?.txt" has a name that Windows cannot store/],
])('refuses a folder whose package would not work (%#)', async (files, message) => {
  await expect(packApp(folderWith(files))).rejects.toMatchObject({
    code: 'invalid_config',
    message: expect.stringMatching(message),
  });
});

it('refuses a link and a file that is too large, by name', async () => {
  const [linked, large] = [folderWith({}), folderWith({ 'zeros.bit': '' })];
  symlinkSync(join(large, 'main.js'), join(linked, 'outside.js'));
  await expect(packApp(linked)).rejects.toThrow('"outside.js" is a link');
  truncateSync(join(large, 'zeros.bit'), PACKAGE_LIMITS.bytes + 1);
  await expect(packApp(large)).rejects.toThrow('with "zeros.bit" it unpacks to more than');
});
