import { readFileSync } from 'node:fs';
import * as fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { stringify } from 'yaml';
import { packagePath } from '#contracts/package-path';
import { Actions } from '#instruments/device/actions';
import { readProfile } from '#instruments/profile/read-profile';
import { basisOf, bind } from './bind.js';
import { COMPARISONS, judgeNumber } from './checks.js';
import { RunComparer } from './compare.js';
import { judge } from './judge.js';
import { readSequence } from './read-sequence.js';
import { reviewNotes } from './review.js';
import { Tally } from './tally.js';

const EXAMPLE = readFileSync(packagePath('examples/sequences/board-power.yaml'), 'utf8');

async function instrument(name: string, kind: string, limits = {}): Promise<any> {
  const actions = new Actions(await readProfile(packagePath('profiles', `${kind}.yaml`)), { limits });
  const about = { name, kind, detail: '', deny: [], permissions: { bindings: true } };
  return { ...about, tools: actions.tools, instrument: { limits: actions.limits.inWords } };
}

const status = {
  name: 'status',
  risk: 'read-only',
  inputSchema: { properties: { at: { type: 'integer' } } },
};
const BENCH = {
  name: 'b',
  devices: [
    await instrument('psu', 'keysight_e36103b', {
      source_voltage: { value: { max: 5.5 } },
      source_current: { value: { max: 1 } },
    }),
    await instrument('dmm', 'keysight_34461a'),
    { name: 'fpga', kind: 'app', detail: '', deny: [], permissions: { bindings: true }, tools: [status] },
  ],
};

const call = (type: string, device: string, command: string, more = {}) => ({
  type,
  config: { instrument_id: device, command_name: command, ...more },
});
const rail = (more: object) => call('numeric_limit', 'dmm', 'measure_voltage_dc', more);
const read = (...steps: object[]) => readSequence(stringify({ name: 'it', steps }));
const meaning = (yaml: string) =>
  bind(readSequence(yaml), BENCH).steps.map((step: any) => [step.name, step.check, step.call?.args]);

describe('a file', () => {
  it('has its repeats written out, and its text read by the type of each parameter', () => {
    const steps = meaning(EXAMPLE);
    expect([steps.length, steps[0][2], steps[8]]).toEqual([
      21,
      { value: 0.5 },
      ['Input at 4.75 V', undefined, { value: 4.75 }],
    ]);
    expect(steps[7][1]).toMatchObject({ comparison: 'EQT', low: 3.201, high: 3.399 });
  });

  it.each([
    ['a byte-order mark and CRLF', (text: string) => `\uFEFF${text.replaceAll('\n', '\r\n')}`],
    [
      'other case',
      (text: string) =>
        text.replace(/\b(steps|type|config|low_limit|numeric_limit|psu|output_on)\b/g, (word) =>
          word.toUpperCase(),
        ),
    ],
    ['blank lines and a document start', (text: string) => `---\n${text.replaceAll('\n  - ', '\n \n  - ')}`],
    [
      'quoted numbers and a bare placeholder',
      (text: string) =>
        text.replace(/: (\d+)(?=[, ]+[}a-z]{1}[^A])/g, ': "$1"').replace("'{volts}'", '{volts}'),
    ],
  ])('means the same with %s', (_, spoil) => expect(meaning(spoil(EXAMPLE))).toEqual(meaning(EXAMPLE)));

  it.each([
    ['high_limit: 150', 'hihg_limit: 150', /:\d+: unknown key "hihg_limit"/],
    [
      'high_limit: 150',
      'high_limit: "1,5"',
      /"high_limit" must be a number such as 0.05, in mA, and not "1,5"/,
    ],
    ['high_limit: 150', 'high_limit: 15', /"low_limit" 50 is above "high_limit" 15/],
    ['high_limit: 150', 'high_limit: 150, comparison: LT', /LT takes one limit/],
    ['high_limit: 150', 'low_limit: 15', /duplicate/],
    ['high_limit: 150', 'high_limit: ', /:\d+: "high_limit" is empty/],
    ['on_fail: stop', 'on_fail: ', /:\d+: "on_fail" is empty/],
    ['type: wait', 'type: pause', /^sequence:14: "type" must be one of/],
    ["'{volts}'", "'{volt}'", /\{volt\} is no variable; here there is volts/],
    ['tolerance: 3%', 'tolerance: some', /"tolerance" must be such as/],
  ])('with %s as %s names the line and the cause', (clean, spoilt, message) => {
    expect(() => readSequence(EXAMPLE.replace(clean, spoilt))).toThrow(message);
  });

  it.each([
    [101, '^{value}$', /at most 100 different patterns/],
    [3, `{value}${'a'.repeat(900)}`, /2000 characters in all/],
    [30, '.{1,1000}{value}', /at most 50000 instructions/],
  ])('is refused for %i patterns that cost too much together', (count, expected, message) => {
    const steps = [call('string_check', 'fpga', 'status', { match: 'regex', expected })];
    const repeat = (values: unknown[]) => () => read({ type: 'repeat', config: { values, steps } });
    expect(repeat([...Array(count).keys()])).toThrow(message);
    expect(repeat(Array(count).fill(1))).not.toThrow();
  });

  it('is refused quickly if its repeats multiply past the limit', () => {
    const repeat = (steps: object[]) => ({ type: 'repeat', config: { values: Array(100).fill(1), steps } });
    expect(() =>
      read(repeat([repeat([repeat([repeat([{ type: 'wait', config: { duration_ms: 1 } }])])])])),
    ).toThrow(/at most 50000 steps/);
  });
});

describe('a comparison', () => {
  it.each(
    Object.entries({
      GELE: '01110',
      GTLT: '00100',
      GELT: '01100',
      GTLE: '00110',
      LTGT: '10001',
      LEGE: '11011',
      LEGT: '11001',
      LTGE: '10011',
    }),
  )('%s of 1 and 3 passes 0 to 4 as %s', (comparison, passes) =>
    expect(passesOf({ comparison, low_limit: 1, high_limit: 3 })).toBe(passes),
  );

  it.each(Object.entries({ EQ: '00100', NE: '11011', GT: '00011', GE: '00111', LT: '11000', LE: '11100' }))(
    '%s of 2 passes 0 to 4 as %s, whichever limit has it',
    (comparison, passes) =>
      expect([passesOf({ comparison, low_limit: 2 }), passesOf({ comparison, high_limit: 2 })]).toEqual([
        passes,
        passes,
      ]),
  );

  function passesOf(limits: object): string {
    const { check } = read(rail(limits)).steps[0] as any;
    return [0, 1, 2, 3, 4].map((value) => Number(judgeNumber(check, value).verdict === 'pass')).join('');
  }

  it('passes no overload or not-a-number, and has a negative margin only for a failure', async () => {
    const number = fc.double({ min: -1e3, max: 1e3, noNaN: true });
    await fc.assert(
      fc.property(
        fc.constantFrom(...Object.keys(COMPARISONS)),
        number,
        number,
        number,
        (comparison, a, b, value) => {
          const check = {
            of: 'number',
            comparison,
            low: Math.min(a, b),
            high: Math.max(a, b),
            closeWithin: 0.1,
          } as any;
          for (const bad of [null, NaN, Infinity]) expect(judgeNumber(check, bad).verdict).toBe('fail');
          const { verdict, margin = 0 } = judgeNumber(check, value);
          expect(verdict === 'pass' ? margin >= 0 : margin <= 0).toBe(true);
        },
      ),
      { seed: 10, numRuns: 300 },
    );
  });
});

it.each([
  [
    rail({ low_limit: 50, high_limit: 150, unit: 'mV' }),
    { value: 0.1495, unit: 'V' },
    { verdict: 'pass', value: 149.5, unit: 'mV', marginal: true },
  ],
  [rail({ comparison: 'LE', high_limit: 0.3 }), { value: 0.1 + 0.2 }, { verdict: 'pass' }],
  [
    rail({ comparison: 'NE', low_limit: 0 }),
    { value: null, status: 'overload' },
    { verdict: 'fail', status: 'overload' },
  ],
  [
    call('numeric_limit', 'dmm', 'send_scpi', { parameters: { scpi_command: 'X?' }, low_limit: 1 }),
    { response: '+9.9E37' },
    { verdict: 'fail', value: null },
  ],
  [
    call('numeric_limit', 'dmm', 'send_scpi', { parameters: { scpi_command: 'X?' }, low_limit: 0 }),
    { response: '' },
    { verdict: 'error' },
  ],
  [
    call('numeric_limit', 'fpga', 'status', { field: 'bins[1].level', low_limit: 1 }),
    { bins: [{}, { level: 2 }] },
    { verdict: 'pass', value: 2 },
  ],
  [
    call('numeric_limit', 'fpga', 'status', { low_limit: 1 }),
    { count: 2 },
    { verdict: 'error', message: expect.stringContaining('"field" picks') },
  ],
  ...(
    [
      ['value', { value: 0.5, unit: 'A' }, { verdict: 'fail', value: 500 }],
      ['rail.now[0]', { rail: { now: [0.5], unit: 'A' }, unit: 'mA' }, { verdict: 'fail', value: 500 }],
      ['value', { value: 0.5, unit: 'V' }, { verdict: 'error' }],
      [undefined, { value: 0, status: 'overload' }, { verdict: 'fail', status: 'overload' }],
      ['rail.now', { rail: { now: 0, status: 'not_a_number' } }, { verdict: 'fail' }],
      [undefined, { value: 0, status: 'ok' }, { verdict: 'pass' }],
    ] as const
  ).map(([field, result, finding]): [object, unknown, object] => [
    call('numeric_limit', 'fpga', 'status', { field, unit: 'mA', high_limit: 50 }),
    result,
    finding,
  ]),
  [
    call('numeric_limit', 'dmm', 'measure_voltage_dc', { field: 'b', unit: 'mV', high_limit: 600 }),
    { value: { a: null, b: 0.5 }, units: { b: 'V' }, status: 'overload' },
    { verdict: 'pass', value: 500 },
  ],
  [call('pass_fail', 'fpga', 'status', { field: 'locked' }), { locked: false }, { verdict: 'fail' }],
  [call('pass_fail', 'fpga', 'status', { field: 'lokced' }), { locked: true }, { verdict: 'error' }],
  [call('string_check', 'fpga', 'status', { expected: '1.10' }), '1.1', { verdict: 'fail' }],
  [call('string_check', 'fpga', 'status', { expected: '^v\\d', match: 'regex' }), 'v2', { verdict: 'pass' }],
])('judges %j of %j', (step, result, finding) => {
  const [bound] = bind(read(step), BENCH).steps as any[];
  expect(judge(bound, bound.call, result)).toMatchObject(finding);
});

it.each([
  [call('action', 'pus', 'output_on'), 'b has no device "pus". It has psu, dmm, fpga.'],
  [call('action', 'psu', 'power'), 'psu has no command "power".'],
  [call('action', 'psu', 'source_voltage', { parameters: { value: '6' } }), 'must be <= 5.5'],
  [call('action', 'psu', 'apply', { parameters: { voltage: 6, current: 1 } }), 'must be <= 5.5'],
  [call('action', 'psu', 'source_voltage'), '"value" is missing'],
  [call('action', 'psu', 'recall_state', { parameters: { slot: 1 } }), 'could get round a limit'],
  [call('measure', 'psu', 'output_on'), 'gives no reading'],
  [rail({ low_limit: 1, unit: 'A' }), 'reads V, and the step says A'],
])('finds that %j does not fit the bench', (step, text) => {
  expect(bind(read(step), BENCH).problems).toMatchObject([{ line: 3, text: expect.stringContaining(text) }]);
});

it('notes what a reviewer should look at, and of a careful sequence only its dangerous step', () => {
  const notesOf = (sequence: any) =>
    reviewNotes(sequence, bind(sequence, BENCH).steps).map(({ kind }) => kind);
  expect(notesOf(readSequence(EXAMPLE))).toEqual(['dangerous']);
  expect(
    notesOf(
      read(
        call('action', 'psu', 'output_on'),
        call('numeric_limit', 'psu', 'measure_current', { low_limit: 0, high_limit: 5 }),
        call('action', 'dmm', 'send_scpi', { parameters: { scpi_command: '*RST' } }),
      ),
    ),
  ).toEqual(['dangerous', 'output_left_on', 'no_settling', 'cannot_fail', 'raw_scpi']);
  expect(notesOf(read(call('measure', 'dmm', 'measure_voltage_dc')))).toEqual(['cannot_fail']);
});

it('notes that raw SCPI has no unit of its own, and is skipped in the cleanup after an abort', () => {
  const raw = (type: string, more = {}) =>
    call(type, 'dmm', 'send_scpi', { parameters: { scpi_command: 'X?' }, ...more });
  const steps = [raw('numeric_limit', { high_limit: 50, unit: 'mA' })];
  const sequence = readSequence(stringify({ name: 'it', steps, cleanup: [raw('action')] }));
  expect(reviewNotes(sequence, bind(sequence, BENCH).steps)).toMatchObject([
    { kind: 'raw_scpi', text: expect.not.stringContaining('abort') },
    { kind: 'unit_on_trust' },
    { kind: 'raw_scpi', text: expect.stringContaining('After an abort') },
  ]);
});

it('needs a new approval once a changed limit changes what a step sends', async () => {
  const basisAt = async (max: number, value: string) => {
    const devices = [await instrument('psu', 'keysight_e36103b', { source_voltage: { value: { max } } })];
    const sequence = read(call('action', 'psu', 'source_voltage', { parameters: { value } }));
    return basisOf(bind(sequence, { name: 'b', devices }));
  };
  expect(await basisAt(12, 'max')).not.toBe(await basisAt(5.5, 'max'));
  expect(await basisAt(12, '5')).toBe(await basisAt(5.5, '5'));
});

it('gives a failed safe state as a reason, after the first', () => {
  const tally = new Tally();
  tally.breaks('It broke.');
  tally.madeSafe('psu is gone');
  expect(tally.summary.reason).toMatch(/^It broke.\nTHE SAFE STATE FAILED.*psu is gone$/);
});

it('compares runs, in which one that broke says nothing of its board', () => {
  const comparer = new RunComparer();
  const runs = [
    ['A', 'fail', 1],
    ['A', 'pass', 2],
    ['B', 'pass', 3],
    ['C', 'error', undefined],
  ] as const;
  for (const [serial_number, verdict, value] of runs) {
    const steps = [{ type: 'numeric_limit', name: 'rail', verdict, value, margin: value && value - 1.5 }];
    comparer.add({ serial_number, verdict, sequence: { version: 1 }, steps } as any);
  }
  expect(comparer.comparison).toMatchObject({
    boards: 2,
    first_pass_yield: 0.5,
    final_yield: 1,
    steps: [{ values: [1, 2, 3, null], yield: 2 / 3, mean: 2, deviation: 1, trend: 1, least_margin: -0.5 }],
  });
});
