import { randomBytes } from 'node:crypto';
import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { afterAll, describe, expect, it, vi } from 'vitest';
import { type RawEntry, rawZip } from '../../test/raw-zip.js';
import { Scratch } from '../../test/scratch.js';
import { readAppPackage } from './app-package.js';
import { PACKAGE_LIMITS } from './package-contents.js';
import { unpackApp } from './unpack-app.js';

const scratch = new Scratch();
const cache = scratch.newPath();
vi.mock('env-paths', () => ({ default: () => ({ cache }) }));
afterAll(() => scratch.remove());

const manifest = (more = {}) => ({
  name: 'frontpanel-app.json',
  data: JSON.stringify({ name: 'Probe', version: '1.2.3', ...more }),
});
const APP = [manifest(), { name: 'main.js', data: '// first' }];
const TOOLS = { permissions: { mcp: { bindings: true } } };

function save(archive: RawEntry[] | Buffer, path = `${scratch.newPath()}.fpp`): string {
  writeFileSync(path, Array.isArray(archive) ? rawZip(archive) : archive);
  return path;
}

const filesIn = (folder: string) =>
  readdirSync(folder, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => relative(folder, join(entry.parentPath, entry.name)))
    .sort();

describe('unpackApp', () => {
  const bitstream = Buffer.concat([randomBytes(200_000), Buffer.alloc(2_000_000)]);
  const files = [...APP, { name: 'assets/größe.bit', data: bitstream }];
  const renamed = (rename: (name: string) => string) =>
    files.map((file) => ({ ...file, name: rename(file.name) }));

  it.each<[string, RawEntry[]]>([
    ['stored', files.map((file) => ({ ...file, method: 0, flags: 0x800 }))],
    ['by tar', [{ name: './' }, ...renamed((name) => `./${name}`)]],
    ['by PowerShell', [{ name: 'my app\\' }, ...renamed((name) => `my app/${name}`.replaceAll('/', '\\'))]],
    [
      'by Finder',
      [
        { name: 'app/', mode: 0o40755 },
        ...renamed((name) => `app/${name}`),
        { name: 'app/.DS_Store' },
        { name: '__MACOSX/app/._main.js' },
      ],
    ],
  ])('unpacks an archive made %s', async (_, entries) => {
    const folder = scratch.newPath();
    await unpackApp(save(entries), folder);
    expect(filesIn(folder)).toEqual(['assets/größe.bit', 'frontpanel-app.json', 'main.js']);
    expect(readFileSync(join(folder, 'assets/größe.bit')).equals(bitstream)).toBe(true);
  });

  const plus = (...entries: RawEntry[]) => [...APP, ...entries];
  const half = PACKAGE_LIMITS.bytes / 2;
  const many = (count: number, name: (index: number) => string) =>
    rawZip(plus(...Array.from({ length: count }, (_, index) => ({ name: name(index), method: 0 }))));

  it.each<[string, RawEntry[] | Buffer]>([
    ['"../out" leads outside', plus({ name: '../out' })],
    ['"a/../../out" leads outside', plus({ name: 'a\\..\\..\\out' })],
    ['"/out" leads outside', plus({ name: '/out' })],
    ['"C:/out" leads outside', plus({ name: 'C:\\out' })],
    ['"link" is a link', plus({ name: 'link', data: '..', mode: 0o120777 })],
    ['"main.js" occurs twice', plus({ name: './main.js' })],
    ['"main.js" occurs twice', plus({ name: 'main.js/inner' })],
    ['"main.js" and "Main.js" are one name', plus({ name: 'Main.js' })],
    ['"a" and "A" are one name', plus({ name: 'a/1' }, { name: 'A/2' })],
    ['are one name', plus({ name: '\u00e9' }, { name: 'e\u0301' })],
    ['"main.js:x" has a name that Windows', plus({ name: 'main.js:x' })],
    ['"a/NUL.txt" has a name that Windows', plus({ name: 'a/NUL.txt' })],
    ['longer than 240 bytes', plus({ name: 'x'.repeat(241) })],
    ['with "b" it unpacks to more than', plus({ name: 'a', size: half }, { name: 'b', size: half })],
    ['"liar" is damaged (too many bytes', plus({ name: 'liar', data: Buffer.alloc(2e7), size: 100_000 })],
    ['"short" is damaged (not enough bytes', plus({ name: 'short', data: 'abc', size: 4 })],
    ['"b" overlaps', plus({ name: 'a', data: randomBytes(9000) }, { name: 'b', storedSize: 9000 })],
    ['more than 20000 files', many(20_000, String)],
    ['more than 20000 files', many(250, (index) => `${index}${'/a'.repeat(100)}`)],
    ['"bits" is damaged (its checksum', plus({ name: 'bits', data: 'abc', checksum: 1 })],
    ['"bits" is damaged (invalid', plus({ name: 'bits', data: 'abc', stored: Buffer.alloc(9, 0xff) })],
    ['is damaged (its two headers', rawZip(APP).fill('x', 30, 31)],
    ['"secret" is encrypted', plus({ name: 'secret', flags: 1 })],
    ['"bits" has compression method 9', plus({ name: 'bits', method: 9 })],
    ['not a ZIP archive', rawZip(APP).subarray(0, -30)],
    ['not a ZIP archive', Buffer.alloc(0)],
    ['no frontpanel-app.json', []],
    ['no frontpanel-app.json', [{ name: 'a/frontpanel-app.json' }, { name: 'b/frontpanel-app.json' }]],
  ])('refuses, and leaves nothing behind: %s (%#)', async (cause, archive) => {
    const folder = join(scratch.newPath(), 'app');
    mkdirSync(dirname(folder));
    const path = save(archive);
    const error = await unpackApp(path, folder).catch((thrown) => thrown);
    expect(error).toMatchObject({ code: 'invalid_config', message: expect.stringContaining(cause) });
    expect(error.message).toContain(path);
    expect(readdirSync(dirname(folder))).toEqual([]);
  });

  it('fills an empty folder, and leaves alone one that has files', async () => {
    const folder = scratch.newPath();
    mkdirSync(folder);
    await unpackApp(save(APP), folder);
    await expect(unpackApp(save([manifest(), { name: 'other.js' }]), folder)).rejects.toThrow(/not empty/);
    expect(filesIn(folder)).toEqual(['frontpanel-app.json', 'main.js']);
  });
});

describe('readAppPackage, given an .fpp', () => {
  it('unpacks each content once, also for callers at the same time', async () => {
    const path = save(APP);
    const [first, twin] = await Promise.all([readAppPackage(path), readAppPackage(save(APP))]);
    expect(first).toMatchObject({ kind: 'probe', version: '1.2.3', folder: twin.folder });

    const second = await readAppPackage(save([manifest(), { name: 'main.js', data: '// second' }], path));
    expect([first, second].map(({ main }) => readFileSync(main, 'utf8'))).toEqual(['// first', '// second']);
    expect(readdirSync(join(cache, 'apps')).filter((name) => name.includes('.'))).toEqual([]);
  });

  it('names the archive and the file in it', async () => {
    const withTools = (data: string | Buffer) =>
      save([manifest(TOOLS), { name: 'main.js' }, { name: 'mcp.json', data }]);
    const broken = withTools('{\n"tools": 1}');
    await expect(readAppPackage(broken)).rejects.toThrow(`${join(broken, 'mcp.json')}:2: tools`);
    const binary = withTools(Buffer.of(0xff));
    await expect(readAppPackage(binary)).rejects.toThrow(`Cannot read ${join(binary, 'mcp.json')}`);
    const partly = withTools('{"tools": [{"name": "bad"}]}');
    expect((await readAppPackage(partly)).declared?.leftOut).toContain(`${join(partly, 'mcp.json')}:1`);
  });

  it.each(['main.bundle.js', 'main.js'])('says what to do with only the browser bundle %s', async (name) => {
    const vendor = [{ name }, { name: 'index.html', data: `<script defer src="${name}"></script>` }];
    await expect(readAppPackage(save([manifest(TOOLS), ...vendor]))).rejects.toThrow(
      /only a browser bundle.*Add an entry module.*"mcp:" device.*docs\/relay\.md/,
    );
    const { main } = await readAppPackage(
      save([manifest({ main: 'a\\b.js' }), { name: 'a/b.js' }, ...vendor]),
    );
    expect(existsSync(main)).toBe(true);
  });
});
