import { readFileSync } from 'node:fs';
import type { Locator, Page } from 'playwright-core';
import { afterEach, beforeAll, expect, it } from 'vitest';
import { barriersOn, launchBrowser, visit } from '../support/browser.ts';
import { fileScratch } from '../support/file-scratch.ts';
import { Lab } from '../support/lab.ts';
import { until } from '../support/scratch.ts';

const MARKUP = '<img src=x onerror=alert(1)>';
const POWER_CHECK = `name: Supply and rail
steps:
  - name: Five volts in
    type: action
    config: { instrument_id: psu, command_name: source_voltage, parameters: { value: '5.0' } }
  - name: Half an amp at most
    type: action
    config: { instrument_id: psu, command_name: source_current, parameters: { value: '0.5' } }
  - name: Switch on
    type: action
    config: { instrument_id: psu, command_name: output_on }
  - name: Settle
    type: wait
    config: { duration_ms: 200 }
  - name: Current drawn
    type: numeric_limit
    config: { instrument_id: psu, command_name: measure_current, low_limit: 50, high_limit: 150, unit: mA }
  - name: Logic rail
    type: numeric_limit
    config: { instrument_id: dmm, command_name: measure_voltage_dc, low_limit: 3.2, high_limit: 3.4, unit: V }
cleanup:
  - name: Switch off
    type: action
    config: { instrument_id: psu, command_name: output_off }
`;
const WITH_PROMPT = POWER_CHECK.replace(
  'cleanup:',
  `  - { name: Lamp, type: prompt, config: { message: 'Is ${MARKUP} lit?', answer: pass_fail } }\ncleanup:`,
);

const scratch = fileScratch();
let lab: Lab;
let ada: { session: string; token: string };
let page: Page;
let faults: string[];

// The tests of this file tell one story, on one lab.
beforeAll(async () => {
  const launching = launchBrowser(scratch);
  lab = await Lab.start(scratch, { command: 'demo' });
  ada = await lab.person('ada');
  ({ page, faults } = await visit(await launching, lab, '/sequences', ada.session));
  await page.getByText('Live', { exact: true }).waitFor();
  await until('the instruments to answer', async () => {
    const { devices } = await lab.rest('GET /capabilities?bench=power-1');
    return devices?.length > 0 && devices.every(({ state }) => state === 'ready');
  });
});
afterEach(() => expect(faults).toEqual([]));

const section = (name: string) => page.getByRole('region', { name, exact: true });
const button = (name: string, where: Page | Locator = page) =>
  where.getByRole('button', { name, exact: true });
const follow = (name: string) => page.getByRole('link', { name, exact: true }).click();
const sees = (where: Locator, text: string | RegExp) => where.getByText(text).first().waitFor();
const step = (name: string) => section('Steps').getByRole('row', { name }).innerText();
const runs = async () => (await lab.rest('GET /runs')).runs;

async function decide(opener: string, answer = opener): Promise<void> {
  await button(opener).click();
  await button(answer, page.getByRole('dialog')).click();
}

async function run(serialNumber: string): Promise<void> {
  await page.getByLabel('Serial number').fill(serialNumber);
  await button('Run').dblclick();
  await section('Verdict').waitFor();
}

async function setFault(fault: string): Promise<void> {
  const args = { instrument_id: 'power-1/dmm', scpi_command: `SIM:FAUL:BOAR ${fault}` };
  const { error } = await lab.call('send_scpi', args, ada.session);
  const [, id] = /\/confirmations\/([\w-]+)/.exec(error.message);
  await lab.rest(`POST /confirmations/${id}/accept`, {}, ada.session);
  expect(await lab.codeOf('send_scpi', args, ada.session)).toBe('ok');
}

it('runs an AI’s draft to a pass, once, after a person has approved it', async () => {
  const { url } = (await lab.call('draft_sequence', { yaml: POWER_CHECK }, ada.token)).result;
  await follow('Supply and rail');
  await sees(section('On power-1'), 'needs approval');
  expect(page.url()).toBe(url);
  expect(await section('On power-1').innerText()).toMatch(
    /Dangerous step at line 9, Switch on.*psu\s+keysight_\w+\s+[\da-f]{64}/s,
  );
  expect(await section('YAML').innerText()).toMatch(/name: Switch on\s+Dangerous step: output_on/);
  expect(await button('Run').count()).toBe(0);
  await decide('Approve version 1', 'Approve');
  await run('GOOD-1');
  await sees(section('Verdict'), 'the board passed');
  expect(await step('Logic rail')).toMatch(
    /Pass\s+3\.\d+ V\s+3\.2 <= x <= 3\.4 V\s+[\d.]+%\s+:MEAS.*E\+00\s+dmm/s,
  );
  expect(await runs()).toMatchObject([{ serial_number: 'GOOD-1', operator: 'ada', approval: { by: 'ada' } }]);
  const [download] = await Promise.all([page.waitForEvent('download'), follow('CSV')]);
  expect(readFileSync(await download.path(), 'utf8')).toContain('Logic rail');
});

it('fails a faulty board at its rail', async () => {
  await setFault('LOW_RAIL');
  await follow('Version 1');
  await run('BAD-2');
  await sees(section('Verdict'), 'the board failed');
  expect(await step('Current drawn')).toContain('Pass');
  expect(await step('Logic rail')).toMatch(/FAIL\s+2\.\d+ V/);
  expect(await barriersOn(page)).toEqual([]);
  await setFault('NONE');
});

it('compares both boards, and filters their runs', async () => {
  await follow('Compare runs');
  await section('Logic rail').getByRole('img').waitFor();
  expect(await section('Comparison').innerText()).toMatch(/Boards judged\s+2\s+First-pass yield\s+50%/);
  expect(await section('Logic rail').innerText()).toMatch(
    /Yield\s+50%\s+Least margin\s+-.*Failed on\s+BAD-2/s,
  );
  await sees(section('History'), 'GOOD-1');
  expect(await barriersOn(page)).toEqual([]);
  await page.getByLabel('Verdict').selectOption('Board failed');
  await expect.poll(() => section('History').locator('td:first-child').allInnerTexts()).toEqual(['BAD-2']);
});

it('checks an edit, shows its difference, and has it approved again', async () => {
  await follow('Supply and rail, version 1');
  await button('Edit').click();
  const editor = page.getByRole('dialog');
  await editor.getByLabel('YAML').fill(POWER_CHECK.replace("'5.0'", '500'));
  await button('Check').click();
  await sees(editor, /Cannot run at line \d+, Five volts in/);
  await editor.getByLabel('YAML').fill(WITH_PROMPT);
  await button('Save as a new version').click();
  expect(await section('Changes').locator('ins').innerText()).toContain(MARKUP);
  await sees(section('On power-1'), 'needs approval');
  expect(await button('Run').count()).toBe(0);
  expect(await barriersOn(page)).toEqual([]);
});

it('approves the version on screen, even when a newer one has come', async () => {
  await button('Approve version 2').click();
  await lab.call('draft_sequence', { yaml: WITH_PROMPT.replace('200', '300') }, ada.token);
  await sees(page.getByRole('dialog'), 'Version 3 is newer');
  await button('Approve').click();
  await section('Run version 2').waitFor();
  const { versions } = await lab.rest('GET /sequences/Supply%20and%20rail');
  expect(versions.map(({ state }) => state)).toEqual(['draft', 'approved', 'approved']);
});

it('puts a prompt to the operator, who finds the run from its bench', async () => {
  await run('LAMP-3');
  await sees(section('Waiting for the operator'), MARKUP);
  expect(await step('Logic rail')).toContain('Pass');
  await follow('power-1');
  await follow('Follow the run');
  await page.getByLabel('Note for the record').fill('bright');
  await button('Yes: pass').click();
  await sees(section('Verdict'), 'the board passed');
  expect(await step('Lamp')).toMatch(/ada answered yes .*: bright/);
});

it('aborts a run, whose cleanup still follows', async () => {
  await follow('Version 2');
  await run('LAMP-4');
  await section('Waiting for the operator').waitFor();
  await button('Abort').click();
  await sees(section('Verdict'), 'stopped before its end');
  expect(await step('Switch off')).toContain('Done');
});

it('withdraws an approval, and locks the last version', async () => {
  await follow('Version 2');
  await decide('Withdraw the approval for power-1', 'Withdraw');
  await sees(section('On power-1'), 'needs approval');
  await follow('version 3');
  await decide('Approve version 3', 'Approve');
  await decide('Lock');
  await page.getByText('Locked at version 3 by ada').waitFor();
  expect(await button('Edit').count()).toBe(0);
});

it('says why a run did not start', async () => {
  await lab.call('stop_bench', { bench: 'power-1' }, ada.session);
  await page.getByLabel('Serial number').fill('LAMP-5');
  await button('Run').click();
  expect(await section('Run version 3').getByRole('alert').innerText()).toMatch(/stopped.*nothing was run/i);
});
