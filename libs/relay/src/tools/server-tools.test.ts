import { describe, expect, it } from 'vitest';
import { validatorFor } from '#rules/schemas';
import { tool } from '../../../../test/support/relayed/raw-server.ts';
import { readServerTools } from './server-tools.js';

const read = (entries: unknown[], trustHints = false) =>
  readServerTools(entries, { trustHints, timeoutMs: 1000 });
const riskOf = async (entry: object, trustHints = false) =>
  (await read([entry], trustHints)).tools[0].descriptor.risk;
const volts = { type: 'number', maximum: 5 };

describe('risk', () => {
  it.each([
    [{}, false, 'write'],
    [{ readOnlyHint: true }, false, 'write'],
    [{ readOnlyHint: true }, true, 'read-only'],
    [{ destructiveHint: true }, false, 'dangerous'],
    [{ destructiveHint: true, readOnlyHint: true }, true, 'dangerous'],
  ])('with the hints %j, trusted: %s, is %s', async (annotations, trusted, risk) => {
    expect(await riskOf(tool('output', { annotations }), trusted)).toBe(risk);
  });

  it.each([
    'app:7:run_javascript',
    'send_scpi',
    'execute_command',
    'execute_sequence',
    'psu__sequence__ramp',
    'runScript',
    'write-raw',
    'sendSCPICommand',
  ])('of %s is dangerous, whatever its hints say', async (name) =>
    expect(await riskOf(tool(name, { annotations: { readOnlyHint: true } }), true)).toBe('dangerous'),
  );

  it.each([
    'search_commands',
    'describe_command',
    'list_command_groups',
    'read_raw_samples',
    'set_description',
  ])('of %s is not', async (name) => expect(await riskOf(tool(name))).toBe('write'));

  it.each([
    ['query', { command: { anyOf: [{ type: 'string' }, { type: 'null' }] } }],
    ['get_response', { scpi_command: { type: 'string' } }],
    ['send', { command: { $ref: '#/$defs/line' } }],
    ['batch', { options: { properties: { commands: { type: 'array', items: { type: 'string' } } } } }],
  ])('of %s, with %j, is dangerous', async (name, properties) => {
    const inputSchema = { $defs: { line: { type: 'string' } }, properties };
    expect(await riskOf(tool(name, { inputSchema, annotations: { readOnlyHint: true } }), true)).toBe(
      'dangerous',
    );
  });

  it('is dangerous for an argument that takes code, but not for the code of a DAC', async () => {
    const taking = (type: string) => tool('go', { inputSchema: { properties: { code: { type } } } });
    expect([await riskOf(taking('string')), await riskOf(taking('integer'))]).toEqual(['dangerous', 'write']);
  });
});

it.each([
  [
    'an anchor',
    { $defs: { v: { $anchor: 'v', ...volts } }, properties: { a: { $ref: '#v' } } },
    { a: 5 },
    { a: 6 },
  ],
  [
    'an inner $id',
    { $id: 'urn:x:top', $defs: { v: { $id: 'urn:x:v', ...volts } }, properties: { a: { $ref: 'urn:x:v' } } },
    { a: 5 },
    { a: 6 },
  ],
  [
    '$dynamicRef',
    { $dynamicAnchor: 'node', properties: { v: volts, next: { $dynamicRef: '#node' } } },
    { next: { v: 5 } },
    { next: { v: 6 } },
  ],
  [
    '$recursiveRef',
    { $recursiveAnchor: true, properties: { v: volts, next: { $recursiveRef: '#' } } },
    { next: { v: 5 } },
    { next: { v: 6 } },
  ],
  [
    'a draft-07 tuple',
    { properties: { a: { items: [volts], additionalItems: false } } },
    { a: [5] },
    { a: [5, 5] },
  ],
  ['a decimal step', { properties: { a: { multipleOf: 0.1 } } }, { a: 0.3 }, { a: 0.35 }],
  [
    'a look-ahead in one of several',
    { properties: { a: { oneOf: [{ const: 'all' }, { type: 'string', pattern: '^(?!all)' }] } } },
    { a: 'all' },
    { a: 1 },
  ],
  ['a draft-04 bound', { properties: { a: { ...volts, exclusiveMaximum: true } } }, { a: 4 }, { a: 5 }],
  ['arguments named like keywords', { properties: { id: volts, $anchor: volts } }, { id: 5 }, { id: 6 }],
  [
    '"bench" behind a $ref',
    { $ref: '#/$defs/all', $defs: { all: { properties: { bench: volts }, required: ['bench'] } } },
    { server_bench: 5 },
    { server_bench: 6 },
  ],
  [
    'a look-ahead',
    { properties: { a: { type: 'string', pattern: '^(?!x)', maxLength: 1 } } },
    { a: 'y' },
    { a: 'yy' },
  ],
])('keeps the limits of a schema with %s', async (_, inputSchema, good, bad) => {
  const check = validatorFor((await read([tool('set', { inputSchema })])).tools[0].descriptor.inputSchema);
  expect([check(good), check(bad)]).toEqual([undefined, expect.any(String)]);
});

it.each([
  [
    [tool('bad', { inputSchema: { properties: { a: { $ref: 'https://example.com/a' } } } })],
    /must be a path within/,
  ],
  [[tool('bad', { inputSchema: { $ref: '#' } })], /loops for ever/],
  [[tool('bad', { inputSchema: { type: 'string' } })], /"type": "object"/],
  [[tool('bad', { execution: { taskSupport: 'required' } })], /only as an MCP task/],
  [[tool('bad'), tool('bad', { description: 'Another.' })], /two tools have this name/],
  [[null, tool('two words')], /without spaces/],
])('leaves out only what cannot be used (%#)', async (entries, remark) => {
  const { tools, remarks } = await read([...entries, tool('good')]);
  expect(tools.map(({ descriptor }) => descriptor.name)).toEqual(['good']);
  expect(remarks).toEqual([expect.stringMatching(remark)]);
});
