import { execFileSync } from 'node:child_process';
import { beforeAll, describe, expect, it } from 'vitest';
import { ROOT } from '../support/command.ts';
import { fileScratch } from '../support/file-scratch.ts';
import { Lab } from '../support/lab.ts';
import { CLIENTS, textOf } from '../support/mcp-clients.ts';

const scratch = fileScratch();
let lab: Lab;
beforeAll(async () => {
  lab = await Lab.start(scratch, { command: 'demo' });
});

type Calls = [string, object][];
const on = (tool: string, args = {}): Calls[0] => [`counters__${tool}`, { ...args, bench: 'fpga-1' }];

/** Read both counters; stop and reset counter 1; step counter 2 down by five; read both again. */
const CONVERSATION: Calls = [
  on('counter1_read'),
  on('counter2_read'),
  on('counter1_set_enabled', { enabled: false }),
  on('counter1_reset'),
  ...Array.from({ length: 5 }, () => on('counter2_step', { direction: 'down' })),
  on('counter1_read'),
  on('counter2_read'),
];

const RUNNERS = [
  ...CLIENTS.map(({ sdk, connect }) => ({
    sdk,
    async run(calls: Calls): Promise<string[]> {
      const client = await connect(lab, lab.tokens.engineer1);
      await client.list();
      const texts = [];
      for (const [name, args] of calls) texts.push(textOf(await client.call(name, args)));
      return texts;
    },
  })),
  {
    sdk: 'python',
    async run(calls: Calls): Promise<string[]> {
      const input = JSON.stringify({ url: lab.mcpUrl, token: lab.tokens.engineer1, calls });
      return JSON.parse(
        execFileSync('python3', [`${ROOT}test/support/python_client.py`], { input, encoding: 'utf8' }),
      );
    },
  },
];

describe('the Counters conversation', () => {
  it.each(RUNNERS)('runs with $sdk, and audit list shows every call', async ({ sdk, run }) => {
    await lab.call(...on('counter1_set_enabled', { enabled: true }), lab.tokens.engineer1);
    await expect
      .poll(async () => (await lab.call(...on('counter1_read'), lab.tokens.engineer1)).result)
      .toBeGreaterThan(0);

    const values = (await run(CONVERSATION)).map((text) => JSON.parse(text));
    expect(values.slice(-2)).toEqual([0, (values[1] + 256 - 5) % 256]);

    const { stdout } = await lab.cli(['audit', 'list', '--json', '--limit', '100']);
    const entries = JSON.parse(stdout).filter(({ client }) => client === `${sdk}/1`);
    expect(entries.reverse()).toMatchObject(
      CONVERSATION.map(([tool, args]) => ({
        id: expect.any(String),
        at: expect.any(String),
        user: 'engineer1',
        via: 'mcp',
        bench: 'fpga-1',
        tool,
        arguments: args,
        outcome: 'ok',
        durationMs: expect.any(Number),
      })),
    );
  });
});

describe('the command line', () => {
  it('prints one line of JSON with a token for each demo user', () => {
    expect(lab.gateway.stdout.trim().split('\n')).toHaveLength(1);
    expect(Object.keys(lab.tokens)).toEqual(['admin', 'engineer1', 'engineer2', 'viewer']);
  });

  it('lists a kind once, however many benches have it', async () => {
    const names = JSON.parse((await lab.cli(['tools', '--json'])).stdout).map(({ name }) => name);
    expect(names.filter((name) => name.startsWith('counters__'))).toHaveLength(6);
    expect(names).toEqual(names.toSorted());
  });

  it('calls tools, built-in ones too', async () => {
    expect(await lab.cli(['call', 'counters__counter2_read', '--bench', 'FPGA-2'])).toMatchObject({
      code: 0,
      stdout: '0\n',
    });
    const { benches } = JSON.parse((await lab.cli(['call', 'list_benches'])).stdout);
    expect(benches).toMatchObject([
      { name: 'fpga-1', state: 'online' },
      {
        name: 'fpga-2',
        state: 'online',
        devices: [{ name: 'counters', kind: 'counters', simulated: true, state: 'ready' }],
      },
      { name: 'power-1', devices: ['psu', 'dmm', 'smu', 'scope'].map((name) => ({ name, state: 'ready' })) },
    ]);
  });

  it.each([
    [['call', 'counters__counter2_read'], /^ambiguous_target: .*fpga-1\/counters, fpga-2\/counters/],
    [['call', 'counters__counter2_read', '{bench:1}'], /^invalid_json: /],
    [['call', 'counters__counter2_read', '{"bench":"fpga-1"}', '--bench', 'fpga-2'], /^invalid_arguments: /],
    [['call', 'counters__counter2_read', '--bench', 'fpga-9'], /^not_found: .*fpga-9/],
    [['call', 'no/such tool'], /^unknown_tool: /],
    [['audit', 'list', '--limit', 'many'], /--limit.*Give a number/],
  ])('fails on %j', async (args, message) => {
    expect(await lab.cli(args)).toMatchObject({
      code: 1,
      stdout: '',
      stderr: expect.stringMatching(message),
    });
  });

  it('keeps a viewer to reading, and an engineer from adding benches', async () => {
    const { viewer, engineer1 } = lab.tokens;
    expect((await lab.cli(['tools'], viewer)).stdout).not.toContain('counter2_step');
    expect(
      (await lab.call('counters__counter2_step', { bench: 'fpga-2', direction: 'up' }, viewer)).error.code,
    ).toBe('forbidden');
    expect((await lab.cli(['bench', 'add', 'mine'], engineer1)).stderr).toMatch(/^forbidden: /);
  });

  it('stops cleanly on SIGINT, and comes back with its history', async () => {
    const before = await lab.history();
    expect(await lab.gateway.stop('SIGINT')).toBe(0);
    expect(lab.gateway.stderr).toBe('');
    await lab.startGateway();
    expect((await lab.history()).slice(-before.length)).toEqual(before);
    expect((await lab.call('counters__counter2_read', { bench: 'fpga-2' })).result).toBe(0);
  });
});

it("lists every kind within a token's usual budget", async () => {
  const { tools } = await lab.rest('GET /tools', undefined, lab.tokens.engineer1);
  const { benches } = await lab.rest('GET /benches');
  const kinds = new Set(benches.flatMap(({ devices }) => devices.map(({ kind }) => kind)));
  expect(new Set(tools.flatMap(({ name }) => /^(\w+?)__/.exec(name)?.[1] ?? []))).toEqual(kinds);
});
