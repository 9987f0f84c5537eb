import { afterAll, expect, it } from 'vitest';
import { LIMITS } from '#contracts/limits';
import { Scratch } from '../../test/scratch.js';
import { readAppPackage } from './app-package.js';

const scratch = new Scratch();
afterAll(() => scratch.remove());

const MANIFEST = 'frontpanel-app.json';
const manifest = { name: 'Probe', permissions: { mcp: { bindings: true } } };
const tool = (name: string, more = {}) => ({ name, inputSchema: { type: 'object' }, ...more });
const read = (files: object) =>
  readAppPackage(
    scratch.writeFolder({ [MANIFEST]: manifest, 'mcp.json': { tools: [] }, 'main.js': '', ...files }),
  );

it('loads a manifest with a BOM, comments and CRLF', async () => {
  const text =
    '\uFEFF{\r\n// note\r\n"name": "DAC-ADC Eval 2", "permissions": {"mcp": {"script": true}},\r\n}';
  expect(await read({ [MANIFEST]: text })).toMatchObject({
    kind: 'dac_adc_eval_2',
    permissions: { bindings: false, script: true },
  });
});

it('takes risk and deadline from each entry', async () => {
  const tools = [
    tool('look', { annotations: { readOnlyHint: true }, timeoutMs: 5 }),
    tool('set'),
    tool('erase', { annotations: { readOnlyHint: true, destructiveHint: true } }),
  ];
  expect((await read({ 'mcp.json': { tools } })).declared?.tools).toMatchObject([
    { risk: 'read-only', timeoutMs: 5 },
    { risk: 'write', timeoutMs: LIMITS.defaultToolTimeoutMs },
    { risk: 'dangerous' },
  ]);
});

it.each([
  [tool('bad', { inputSchema: { type: 'object', required: 1 } }), /"bad" .*mcp.json:\d+: .*cannot be used/],
  [tool('bad', { inputSchema: { type: 'string' } }), /"bad" .*must have "type": "object"/],
  [tool('bad', { inputSchema: null }), /"bad" .*must be a JSON Schema/],
  [tool('bad', { outputSchema: { $ref: '#/nowhere' } }), /"bad" .*outputSchema/],
  [tool('bad', { inputSchema: { type: 'object', $ref: '#' } }), /"bad" .*inputSchema.*loops for ever/],
  [tool('bad', { timeoutMs: LIMITS.maxToolTimeoutMs + 1 }), /"bad" .*timeoutMs/],
  [tool('bad', { annotations: { destructiveHint: 'yes' } }), /"bad" .*destructiveHint/],
  [tool('Bad Name'), /"Bad Name" .*letters, digits/],
  [[tool('twin'), tool('twin')], /"twin" .*more than once/],
  [null, /tools\.0/],
])('leaves out and names a bad tool, and keeps the others (%#)', async (bad, cause) => {
  const { declared } = await read({ 'mcp.json': { tools: [bad, tool('good')].flat() } });
  expect(declared?.tools.map(({ name }) => name)).toEqual(['good']);
  expect(declared?.leftOut).toMatch(cause);
});

it.each([
  [{ [MANIFEST]: '{\n"name": "a"\n"main": "b"}' }, /frontpanel-app.json:3: not valid JSON \(CommaExpected/],
  [{ [MANIFEST]: '['.repeat(200_000) }, /frontpanel-app.json:1: it nests too deeply/],
  [{ [MANIFEST]: { name: '123' } }, /frontpanel-app.json:2: name: must start with a letter/],
  [{ [MANIFEST]: { name: 'a', main: '../main.js' } }, /:3: main: "..\/main.js" is outside the package/],
  [{ [MANIFEST]: { name: 'a', simulation: 'gone.ts' } }, /:3: simulation: the package has no file "gone.ts"/],
  [{ 'mcp.json': { tools: {} } }, /mcp.json:2: tools: .*expected array/],
])('refuses a broken package by file, line and cause (%#)', async (files, message) => {
  await expect(read(files)).rejects.toMatchObject({
    code: 'invalid_config',
    message: expect.stringMatching(message),
  });
});
