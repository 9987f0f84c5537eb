import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { matchesIdentity } from './identity.js';
import { readProfiles } from './profile-files.js';
import { parseProfile } from './read-profile.js';

const load = (commands: string, rest = '') =>
  parseProfile(`commands:\n  ${commands}\n${rest}`, 'My PSU.yaml');
const volts = (keys: string) => `v: {scpi: "VOLT {value}", params: {value: {type: float, ${keys}}}}`;

test('takes its key from the instrument or the file, and matches only by its patterns', () => {
  const bare = load(volts('max: 1'));
  expect([bare.key, matchesIdentity(bare, 'x')]).toEqual(['my_psu', false]);
  const named = load('', 'instrument: {manufacturer: LeCroy, model: 34461A}\nidentity: {pattern: "le.*61a"}');
  expect([named.key, matchesIdentity(named, 'LECROY,34461A,0')]).toEqual(['lecroy_34461a', true]);
});

test.each(['max: "21"', 'Max: 21', 'max: 2.1e1', 'max: 5, max: 21', '<<: {max: 21}'])('reads %s', (keys) => {
  expect(load(volts(keys)).commands[0].params.get('value')?.max).toBe(21);
});

test.each([
  [volts('max: 21 V'), 'not a plain number'],
  [volts('mxa: 21'), 'write "max"'],
  [volts('maximum: 21'), 'write "max"'],
  [volts('min: 2, max: 1'), 'above max'],
  [volts('max: 1, default: 2'), 'up to 1'],
  [volts('is_dangerous: true'), 'indentation'],
  [volts('max: 1').replace('{value}', '{volts}'), '{volts} is not declared'],
  ['v: {scpi: X, is_dangerus: true}', 'write "is_dangerous"'],
  ['v: {scpi: "A\\nB"}', 'control character'],
  ['send_scpi: {scpi: X}', 'is taken'],
])('leaves out %s', (command, cause) => {
  const { commands, remarks, hasMistakes } = load(`ok: {scpi: X, is_dangerous: yes}\n  ${command}`);
  expect(commands).toMatchObject([{ name: 'ok', isDangerous: true }]);
  expect([remarks, hasMistakes]).toEqual([[expect.stringContaining(cause)], true]);
  expect(remarks[0]).toMatch(/^My PSU.yaml:3: /);
});

test('does not count an unsupported command as a mistake', () => {
  expect(load('v: {sdk_call: {method: go}}')).toMatchObject({ commands: [], hasMistakes: false });
});

test.each([
  ['[:SOURce[<n>]]:VOLTage[:LEVel] {value}', ':VOLTage {value}'],
  ['[:SOURce[{n}]]:VOLT {Bench}', ':SOURce{n}:VOLT {bench_}'],
  ['SET:VSET:[{value}]', 'SET:VSET:[{value}]'],
])('reads the template %s', (written, write) => {
  expect(load(`v: {scpi: "${written}"}`).commands[0].write).toBe(write);
});

test('keeps a range for a sweep whose setter has its own name for the target', () => {
  const sweep =
    '{command: "R {sweep_rate};T {value}", check_command: S?, check_idle_match: IDLE, stop_command: H}';
  const { commands } = load(`b: {setter: "T {field}", params: {field: {max: 7}}, sweep: ${sweep}}`);
  expect(commands[0].sweep?.value.max).toBe(7);
});

test('leaves out sequences with an undeclared placeholder or a value out of range', () => {
  const step = (value: string) => `{steps: [{command: v, args: {value: "${value}"}}]}`;
  const profile = load(
    volts('max: 9'),
    `sequences: {a: ${step('5.0')}, b: ${step('10')}, c: ${step('{x}')}}`,
  );
  expect(profile.sequences).toMatchObject([{ name: 'a', steps: [{ args: { value: '5' } }] }]);
  expect(profile.remarks).toHaveLength(2);
});

test.each([
  ['\nschema_version: 2', /:2: .*version 2/],
  ['protocol: modbus', /modbus profiles/],
  ['commands: &a {x: *a}', /alias/],
  ['commands:\n  a: {scpi: X}\n  is_dangerous: true', /:3: .*indentation/],
])('refuses the file %j', (text, message) => {
  expect(() => parseProfile(text, 'f.yaml')).toThrow(message);
});

test('reads folders past bad and repeated files', async () => {
  const folder = mkdtempSync(join(tmpdir(), 'benchgate-test-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  mkdirSync(join(folder, 'sub'));
  const files = {
    'a.yaml': 'commands: {}',
    'bad.yml': '[',
    '_b.yaml': '[',
    'sub/a.YML': 'commands: {x: {scpi: X}}',
  };
  for (const [name, text] of Object.entries(files)) writeFileSync(join(folder, name), text);
  expect(await readProfiles([folder])).toMatchObject({
    profiles: [{ key: 'a', commands: [{ name: 'x' }] }],
    problems: [expect.stringContaining('bad.yml:'), expect.stringContaining('replaces')],
  });
  await expect(readProfiles([join(folder, 'none')])).rejects.toThrow('Cannot read');
});
