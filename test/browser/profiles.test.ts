import { readFileSync } from 'node:fs';
import type { Page } from 'playwright-core';
import { beforeAll, describe, expect, it } from 'vitest';
import { serve } from '#instruments/simulator/lan/serve';
import { simulateInstrument } from '#instruments/simulator/simulated-instruments';
import { barriersOn, launchBrowser, visit, type Visit } from '../support/browser.ts';
import { ROOT } from '../support/command.ts';
import { fileScratch } from '../support/file-scratch.ts';
import { COUNTERS, Lab, type TestBench } from '../support/lab.ts';
import { CLIENTS, textOf } from '../support/mcp-clients.ts';
import { until } from '../support/scratch.ts';

const MARKUP = '<img src=x onerror=alert(1)>';
const acme = (max: number, model = 'PS1') => `instrument:
  manufacturer: Acme
  model: ${model}
  class: power_supply
  tested_against: the simulator
identity:
  pattern: 'ACME,${model},'
settings:
  init_commands: [':CURR 0.25']
commands:
  source_voltage:
    type: property
    description: ${MARKUP}
    getter: ':VOLT?'
    setter: ':VOLT {value}'
    params:
      value: { type: float, unit: V, min: 0, max: ${max} }
    returns: { type: float, unit: V }
  source_current:
    type: write
    scpi: ':CURR {value}'
    params:
      value: { type: float, unit: A }
  output_on: { type: write, scpi: ':OUTP ON' }
  output_off: { type: write, scpi: ':OUTP OFF' }
`;

const scratch = fileScratch();
const supply = simulateInstrument('keysight_e36103b');
const meter = simulateInstrument('keysight_34461a');
let lab: Lab;
let bench: TestBench;
let admin: string;
let engineer: string;
let browsing: Visit;
let page: Page;

// The tests of this file tell one story, on one lab.
beforeAll(async () => {
  const launching = launchBrowser(scratch);
  lab = await Lab.start(scratch);
  // A supply that no built-in profile knows.
  const clone = {
    clear: () => supply.clear(),
    respond: async (message: string) => {
      const reply = await supply.respond(message);
      return reply && Buffer.from(reply.toString().replace('Keysight Technologies,E36103B', 'ACME,PS1'));
    },
  };
  const [psu, dmm] = await Promise.all([serve(clone, 'socket'), serve(meter, 'socket')]);
  scratch.defer(() => Promise.all([psu.close(), dmm.close()]));
  const instruments = [
    { name: 'psu', address: psu.address, simulationLog: undefined },
    { name: 'dmm', address: dmm.address, simulationLog: undefined },
  ];
  [bench, admin, engineer] = await Promise.all([
    lab.addBench('lab-1', [...instruments, COUNTERS]),
    lab.adminSession(),
    lab.service('agent'),
  ]);
  browsing = await visit(await launching, lab, '/profiles', admin);
  page = browsing.page;
});

const draft = (yaml: string, token = engineer) => lab.rest('POST /profile-drafts', { yaml }, token);
const approve = ({ id, sha256 }: any, credential = admin, replaces?: string) =>
  lab.rest(`POST /profile-drafts/${id}/approve`, { sha256, replaces }, credential);
const shown = ({ id }: any, token?: string) => lab.rest(`GET /profile-drafts/${id}`, undefined, token);
const read = (path: string, token?: string) => lab.rest(`GET ${path}`, undefined, token);
const psuNow = async () => (await read('/instruments?filter=lab-1/psu')).instruments[0];
const setVolts = (value: number) => lab.codeOf('acme_ps1__source_voltage', { value }, engineer);
const usersOf = async ({ sha256 }: any) =>
  (await read('/profiles')).profiles.find((each) => each.sha256 === sha256)?.matched_instruments;
const isInForce = async (profile: any) =>
  (await usersOf(profile))?.length === 1 && (await psuNow()).is_connected;
const section = (name: string) => page.getByRole('region', { name, exact: true });
async function decide(name: string): Promise<void> {
  await page.getByRole('button', { name, exact: true }).click();
  await page.getByRole('dialog').getByRole('button', { name, exact: true }).click();
}

describe('a draft', () => {
  let first: any;
  let second: any;

  it('says what it would give, and has no effect', async () => {
    const client = await CLIENTS[0].connect(lab, engineer);
    first = (await client.call('draft_profile', { yaml: acme(12) })).structuredContent;
    expect(first).toMatchObject({
      key: 'acme_ps1',
      state: 'pending',
      review_url: `${lab.url}/profiles/${first.id}`,
      remarks: [],
      instruments: [{ id: 'lab-1/psu', effect: 'gains' }],
    });
    expect(first.tools).toContainEqual({ name: 'acme_ps1__output_on', risk: 'dangerous' });
    expect((await draft(acme(12).replaceAll('\n', '\r\n'))).id).toBe(first.id);
    await section('Drafts').getByRole('link', { name: 'acme_ps1' }).waitFor();
    expect([await setVolts(1), await usersOf(first), (await psuNow()).profile_name]).toEqual([
      'unknown_tool',
      undefined,
      null,
    ]);
    expect(supply.received.filter((message) => !/\?$|^\*CLS$/.test(message))).toEqual([]);
  });

  it.each([
    [acme(12).replace('  model', '\tmodel'), /yaml:3: /],
    [acme(12).replace('Acme', 'Acme # \u2028'), /yaml:2: remove the invisible character U\+2028/],
    ['#'.repeat(300_000), /yaml/],
  ])('is refused with its line and cause (%#)', async (yaml, message) => {
    expect((await draft(yaml)).error).toMatchObject({
      code: 'invalid_arguments',
      message: expect.stringMatching(message),
    });
  });

  it('is approved by no token, and for no other text', async () => {
    expect((await approve(first, lab.tokens.admin)).error.code).toBe('forbidden');
    expect((await approve({ ...first, sha256: '0'.repeat(64) })).error.code).toBe('conflict');
    expect((await shown(first)).state).toBe('pending');
  });

  it('is reviewed and approved in the dashboard, and its typed tools appear', async () => {
    await section('Drafts').getByRole('link', { name: 'acme_ps1' }).click();
    const row = (name: string) =>
      section('Commands')
        .getByRole('row')
        .filter({ has: page.getByText(name, { exact: true }) })
        .innerText();
    expect(await row('source_voltage')).toMatch(/<img src=x.*:VOLT \{value\}.*0 to 12 V/s);
    expect(await row('source_current')).toContain('no full range');
    expect(await row('output_on')).toMatch(/:OUTP ON.*not flagged\s+dangerous/s);
    expect(await section('Sent without a call').innerText()).toMatch(/:CURR 0.25.*output_off/s);
    expect(await section('Instruments in the lab').innerText()).toMatch(
      /lab-1\/psu.*takes this one at once/s,
    );
    await decide('Approve');
    await page.getByText('Uses this text now').waitFor();
    await until('the profile', () => isInForce(first));
    expect((await read('/tools', engineer)).tools.map(({ name }) => name)).toContain(
      'acme_ps1__source_voltage',
    );
    expect([await setVolts(13), await setVolts(10)]).toEqual(['invalid_arguments', 'ok']);
    expect(supply.settings).toMatchObject({ voltage: 10, current: 0.25 });
    const approval = (await lab.history()).find(
      ({ tool, outcome }) => tool === 'approve_profile' && outcome === 'ok',
    );
    expect(approval).toMatchObject({ user: 'admin', via: 'dashboard', arguments: { sha256: first.sha256 } });
  });

  it('that replaces another shows the difference, and waits for the end of the hold', async () => {
    second = await draft(acme(5));
    expect((await approve(second)).error.message).toMatch(/not the one that this draft was compared with/);
    await page.goto(second.review_url);
    const changes = section('Changes from the approved profile');
    expect([await changes.locator('del').innerText(), await changes.locator('ins').innerText()]).toEqual([
      expect.stringContaining('max: 12'),
      expect.stringContaining('max: 5'),
    ]);
    expect(await barriersOn(page)).toEqual([]);
    await decide('Approve');
    await page.getByRole('button', { name: 'Withdraw' }).waitFor();
    await until('the edge to have it', () => bench.edge.stderr.includes(second.sha256));
    expect([await setVolts(9), (await shown(first)).state, await usersOf(first)]).toEqual([
      'ok',
      'replaced',
      ['lab-1/psu'],
    ]);
    await lab.release({}, engineer);
    await until('the new version', () => isInForce(second));
    expect(await setVolts(9)).toBe('invalid_arguments');
    expect(browsing.faults).toEqual([]);
  });

  it('is in force when the edge starts without the gateway', async () => {
    await bench.edge.stop();
    lab.gateway.child.kill('SIGSTOP');
    try {
      await supply.respond(':CURR 1');
      bench.launch();
      await expect.poll(() => supply.settings.current).toBe(0.25);
    } finally {
      lab.gateway.child.kill('SIGCONT');
    }
    await bench.reaches('online');
    await until('the profile', () => isInForce(second));
  });

  it('can be withdrawn, but only by a person', async () => {
    const route = `POST /profile-drafts/${second.id}/withdraw`;
    expect((await lab.rest(route, {})).error.code).toBe('forbidden');
    expect(await lab.rest(route, { reason: 'wrong manual' }, admin)).toMatchObject({
      state: 'withdrawn',
      reason: 'wrong manual',
    });
    await expect.poll(psuNow).toMatchObject({ profile_name: null, is_connected: true });
    expect((await approve(second)).error.code).toBe('conflict');
  });

  it('names the instruments that it would take over, and cannot be approved once rejected', async () => {
    const builtIn = readFileSync(`${ROOT}profiles/keysight_34461a.yaml`, 'utf8');
    const greedy = await draft(builtIn.replace(/model: .*/, 'model: Any'));
    expect(greedy.instruments).toMatchObject([
      { id: 'lab-1/dmm', kind: 'keysight_34461a', effect: 'taken_over' },
    ]);
    await lab.rest(`POST /profile-drafts/${greedy.id}/reject`, {});
    expect((await approve(greedy)).error.message).toMatch(/is rejected/);
  });

  it('shows what a waveform sends before its data', async () => {
    const scope = await shown(await draft(readFileSync(`${ROOT}profiles/keysight_dsox1204g.yaml`, 'utf8')));
    const { sends } = scope.review.tools.find(({ name }) => name === 'waveform');
    expect(sends.join(' ')).toMatch(/SOUR.*PRE.*DATA\?$/);
    expect(scope.replaces).toMatchObject({ origin: 'built-in', sha256: scope.sha256 });
  });

  it('counts towards a limit, unless it replaces its author’s earlier one', async () => {
    const eager = await lab.service('eager');
    const drafts = await Promise.all(Array.from({ length: 21 }, (_, n) => draft(acme(5, `M${n}`), eager)));
    expect(drafts.flatMap(({ error }) => error?.code ?? [])).toEqual(['limit_exceeded']);
    const n = drafts.findIndex(({ state }) => state === 'pending');
    expect((await draft(acme(6, `M${n}`), eager)).state).toBe('pending');
    expect((await shown(drafts[n])).state).toBe('replaced');
  });
});

describe('discovery', () => {
  const ids = ({ instruments }: any) => instruments.map(({ id }) => id);
  const tools = ({ commands }: any) => commands.map(({ tool }) => tool);

  it('lists every sort of device, filtered and in pages', async () => {
    expect(ids(await read('/instruments'))).toEqual(['lab-1/psu', 'lab-1/dmm', 'lab-1/counters']);
    expect(await read('/instruments?limit=1&offset=2')).toMatchObject({
      total: 3,
      instruments: [{ kind: 'counters' }],
    });
    expect((await read('/instruments?filter=KEYSIGHT')).instruments).toMatchObject([
      {
        id: 'lab-1/dmm',
        model: '34461A',
        profile_name: 'keysight_34461a',
        instrument_class: 'dmm',
        is_connected: true,
      },
    ]);
  });

  it('ranks commands by their words, unlisted ones too', async () => {
    const { commands } = await read('/commands?query=measure+the+DC+volts&limit=3');
    expect(commands).toHaveLength(3);
    expect(commands[0]).toMatchObject({
      tool: 'keysight_34461a__measure_voltage_dc',
      instrument_id: 'lab-1/dmm',
      input_schema: { type: 'object' },
    });
    expect(tools(await read('/commands?query=identity&instrument_id=psu'))).toEqual([
      'scpi_instrument__check_identity',
    ]);
    expect(tools(await read('/commands?query=xylophone'))).toEqual([]);
  });

  it('hides what the caller may not see', async () => {
    const narrow = await lab.service('narrow', { tools: ['counters__*'] });
    const client = await CLIENTS[1].connect(lab, narrow);
    const answer = async (tool: string, args = {}) => JSON.parse(textOf(await client.call(tool, args)));
    const heard = meter.received.length;
    expect(ids(await answer('list_instruments'))).toEqual(['lab-1/counters']);
    expect(ids(await answer('scan_instruments'))).toEqual(['lab-1/counters']);
    expect(tools(await answer('search_commands', { query: 'voltage identity' }))).toEqual([]);
    expect((await client.call('search_commands', { query: 'voltage', instrument_id: 'dmm' })).isError).toBe(
      true,
    );
    const { profiles } = await answer('list_profiles');
    expect(profiles.find(({ profile_key }) => profile_key === 'keysight_34461a')).toMatchObject({
      origin: 'built-in',
      tested_against: expect.any(String),
      matched_instruments: [],
    });
    expect(meter.received.slice(heard)).toEqual([]);
  });

  it('scans with a read-only token, but not a bench that another holds', async () => {
    const reader = await lab.service('reader', { readOnly: true });
    const scan = async (token: string, query = '') =>
      (await read(`/instruments/scan?${query}`, token)).instruments.map(({ scan }) => scan);
    meter.received.length = 0;
    expect(await scan(reader)).toEqual(['ok', 'ok', undefined]);
    expect(meter.received.splice(0)).toContain('*IDN?');
    const holder = await lab.service('holder');
    await lab.reserve({ bench: 'lab-1', minutes: 5 }, holder);
    expect((await scan(reader, 'bench=lab-1'))[1]).toMatch(/^skipped: someone else holds/);
    const { token: sibling } = await lab.rest('POST /tokens', { name: 'other', user: 'holder' });
    expect((await scan(sibling))[1]).toMatch(/scanned only if "bench" names it/);
    expect(meter.received).toEqual([]);
    expect(await scan(holder)).toEqual(['ok', 'ok', undefined]);
  });
});

it.each(CLIENTS)(
  'gives $era clients prompts, whose example is a profile without fault',
  async ({ connect }) => {
    const { sdk } = await connect(lab, engineer);
    expect((await sdk.listPrompts()).prompts.map(({ name }) => name)).toEqual(
      expect.arrayContaining(['first_session', 'write_profile']),
    );
    await expect(sdk.getPrompt({ name: 'constructor' })).rejects.toThrow(/no prompt/);
    const { messages } = await sdk.getPrompt({
      name: 'write_profile',
      arguments: { instrument: 'lab-1/psu' },
    });
    const { text } = messages[0].content;
    expect(text).toMatch(/The instrument: lab-1\/psu$/);
    expect(await draft(/```yaml\n(.*?)```/s.exec(text)[1])).toMatchObject({ key: 'acme_ps1', remarks: [] });
  },
);
