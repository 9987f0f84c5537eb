import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { packagePath } from '#contracts/package-path';
import { run } from '../../../../test/support/command.js';
import { fileScratch } from '../../../../test/support/file-scratch.js';
import { readingOf } from '../codec/reading.js';
import { render } from '../codec/template.js';
import { decodeWaveform } from '../codec/waveform.js';
import { readProfiles } from '../profile/profile-files.js';
import { parseProfile } from '../profile/read-profile.js';
import { Actions } from './actions.js';

const scratch = fileScratch();
const commandOf = (yaml: string): any => parseProfile(`commands:\n  it: ${yaml}`, 'acme.yaml').commands[0];

it('loads the built-in profiles whole, each source with a way to switch off', async () => {
  const { profiles, problems } = await readProfiles([packagePath('profiles')]);
  expect([profiles.length, problems]).toEqual([12, []]);
  for (const profile of profiles) {
    const { remarks, safeState, tools } = new Actions(profile);
    const isSource = !/dmm|scope/.test(profile.class);
    expect({
      key: profile.key,
      remarks: [...profile.remarks, ...remarks],
      switchesOff: Number(safeState?.length) > 0,
      switchesOn: tools.some(({ switches, risk }) => switches === 'on' && risk === 'dangerous'),
      isMarked: Boolean(profile.testedAgainst),
    }).toEqual({
      key: profile.key,
      remarks: [],
      switchesOff: isSource,
      switchesOn: isSource,
      isMarked: true,
    });
  }
});

it.each([
  [
    '{ type: float, parser: { type: regex, pattern: "V=([-0-9.]+)", group: 1 } }',
    'I=2 V=-1.5',
    { value: -1.5 },
  ],
  ['{ type: float, parser: { type: strip, prefix: R, suffix: K } }', 'R+4.2K', { value: 4.2 }],
  ['{ type: int, parser: { type: split, index: 1 } }', '7,+1.0E1,9', { value: 10 }],
  ['{ type: array, unit: V }', '1,9.9E37', { value: [1, null], unit: 'V', status: 'overload' }],
])('reads by %s', (returns, reply, reading) => {
  expect(readingOf(commandOf(`{ scpi: "X?", returns: ${returns} }`).returns, reply)).toEqual(reading);
});

it.each([
  ['{ type: enum, options: [ON, OFF], map: { ON: 1, OFF: 0 } }', 'OFF', 'X 0'],
  ['{ type: enum, options: [ON, OFF] }', 'ON', 'X ON'],
  ['{ type: int, options: [SLOW, FAST] }', 'FAST', 'X FAST'],
])('sends a choice of %s', (parameter, value, message) => {
  const { write, params } = commandOf(`{ scpi: "X {value}", params: { value: ${parameter} } }`);
  expect(render(write, params, { value })).toBe(message);
});

it.each([
  ['waveform_assembly: { data_format: word, big_endian: true }', '#14\x00\x0a\x00\x0c', [1, 2], 0.5],
  [
    'scpi: "D?", returns: { type: binary, binary: { dtype: int8, preamble_command: "P?", preamble_map: { y_scale: 7 } } }',
    '#12\xfe\x0a',
    [-1, 5],
    1,
  ],
  ['scpi: "D?", returns: { type: vector, format: ascii }', '1.5,-2', [1.5, -2], 1],
])('scales the waveform of %s', (yaml, reply, samples, xIncrement) => {
  const axes = { preamble: '0,0,2,1,0.5,0,0,0.5,1,10' };
  const waveform = decodeWaveform(commandOf(`{ ${yaml} }`).returns, Buffer.from(reply, 'latin1'), axes);
  expect([[...waveform.samples], waveform.xIncrement]).toEqual([samples, xIncrement]);
});

it('profile check gives each risk, and names the line and cause of a mistake', async () => {
  const file = join(scratch.folder(), 'acme.yaml');
  const level = '{ type: property, getter: "VOLT?", setter: "VOLT {value}", params: { value: float } }';
  writeFileSync(
    file,
    `commands:\n  go: { scpi: OUTP ON }\n  level: ${level}\n  get_level: { scpi: "VOLT?" }\n`,
  );
  const { code, stdout } = await run(['profile', 'check', file]);
  expect(code).toBe(1);
  expect(stdout).toContain(
    'go: dangerous\n  get_level: read-only\n  level: write, and dangerous when it raises a live output',
  );
  expect(stdout).toContain(`${file}:4: command get_level is left out: the tool name get_level is taken`);
});
