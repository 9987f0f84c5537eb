import type { Browser, Locator, Page } from 'playwright-core';
import { afterEach, beforeAll, expect, it } from 'vitest';
import { barriersOn, launchBrowser, visit, type Visit } from '../support/browser.ts';
import { fileScratch } from '../support/file-scratch.ts';
import { pluggedModel, writesTo } from '../support/instruments.ts';
import { Lab } from '../support/lab.ts';
import { until } from '../support/scratch.ts';

const MODELS = { psu: 'keysight_e36103b', dmm: 'keysight_34461a', scope: 'keysight_dsos054a' };

const scratch = fileScratch();
const sims: Record<string, { received: string[] }> = {};
let lab: Lab;
let browser: Browser;
let viewer: { session: string; token: string };
let visited: Visit;

beforeAll(async () => {
  [lab, browser] = await Promise.all([Lab.start(scratch), launchBrowser(scratch)]);
  const devices = [];
  for (const [name, model] of Object.entries(MODELS)) {
    const { sim, address } = await pluggedModel(scratch, model);
    sims[name] = sim;
    devices.push({
      name,
      address,
      ...(name === 'psu' && { limits: { source_current: { value: { max: 1 } } } }),
    });
  }
  [viewer] = await Promise.all([lab.person('ada'), lab.addBench('rack', devices)]);
  await until('the instruments to answer', async () => {
    const { devices: found } = await lab.rest('GET /capabilities?bench=rack');
    return found?.filter(({ state }) => state === 'ready').length === devices.length;
  });
});
afterEach(async () => {
  await visited.page.context().close();
  expect(visited.faults).toEqual([]);
});

async function open(options = {}): Promise<Page> {
  visited = await visit(browser, lab, '/benches/rack', viewer.session, options);
  await visited.page.getByLabel('rack/scope waveform', { exact: true }).waitFor();
  return visited.page;
}
/** As the viewer's AI would. */
async function command(device: string, command_name: string, more = {}, tool = 'execute_command') {
  const answer = await lab.call(
    tool,
    { instrument_id: `rack/${device}`, command_name, ...more },
    viewer.token,
  );
  expect(answer.error).toBeUndefined();
  return answer.result;
}
const press = (where: Page | Locator, name: string) =>
  where.getByRole('button', { name, exact: true }).click();
const sees = (where: Page | Locator, text: string | RegExp) =>
  where.getByText(text, { exact: true }).first().waitFor();
const part = (page: Page, name: string) => page.getByLabel(name, { exact: true });

it('drives a supply, asks before what is dangerous, and shows what went over the wire', async () => {
  const heard = () => Object.values(sims).flatMap(({ received }) => received);
  const before = heard();
  const page = await open();
  const [output, voltage] = [part(page, 'rack/psu output'), part(page, 'rack/psu source_voltage')];
  await sees(part(page, 'psu'), 'source_current value at most 1 A');
  await sees(output, 'Unknown');
  expect(heard()).toEqual(before);
  await command('psu', 'source_current', { parameters: { value: 0.5 } });
  const earlier = writesTo(sims.psu).length;

  await command('psu', 'source_voltage', { parameters: { value: 0.25 } });
  await command('psu', 'source_voltage');
  await sees(voltage, '250 mV');
  await press(output, 'On: output_on');
  await press(page.getByRole('dialog'), 'Accept once');
  await sees(output.getByRole('status'), 'On');

  await voltage.getByRole('textbox').fill('2');
  await page.keyboard.press('Enter');
  await press(page.getByRole('dialog'), 'Accept once');
  await sees(voltage, /set since/);
  await press(output, 'Off: output_off');
  await sees(output.getByRole('status'), 'Off');
  expect(writesTo(sims.psu).slice(earlier)).toEqual(
    [/VOLT 0.25$/, /OUTP ON$/, /VOLT 2$/, /OUTP OFF$/].map((sent) => expect.stringMatching(sent)),
  );

  await sees(page, 'rechecked as dangerous');
  await press(page, `${MODELS.psu}__output_off`);
  await sees(page, /^> :?OUTP OFF/);
});

it('sweeps, holds, and lists the steps', async () => {
  const page = await open();
  await press(part(page, 'rack/psu source_current'), 'Sweep…');
  await command('psu', 'source_current', { parameters: { value: 0.1 } });
  await page.getByLabel(/^target/).fill('0.9');
  await page.getByLabel(/^rate/).fill('0.01');
  await press(page, 'Start');
  const sweep = part(page, 'Sweep of source_current');
  await sweep.getByRole('progressbar').waitFor();
  await sees(sweep, 'target 900 mA');
  await press(sweep, 'Hold here');
  await sees(sweep, 'stopped');
  const { value } = await command('psu', 'source_current');
  expect(value).toBeGreaterThan(0.1);
  expect(value).toBeLessThan(0.9);
  await press(page, 'start_sweep');
  await sees(part(page, 'Its calls'), `${MODELS.psu}__source_current`);
});

it("shows an overload, plots streams with their gaps, and on leaving stops its own but not an AI's", async () => {
  const page = await open();
  const [dmm, reading] = [part(page, 'dmm'), part(page, 'rack/dmm measure_voltage_dc')];
  await dmm.getByRole('searchbox').fill('raw scpi');
  await dmm.getByLabel('scpi_command').fill('SIM:FAUL:OVER 2,"VOLT"');
  await page.keyboard.press('Enter');
  await press(page.getByRole('dialog'), 'Accept once');
  await sees(dmm, 'OK');
  await dmm.getByRole('searchbox').fill('');
  await press(reading, 'Read');
  await sees(reading, 'overload');

  await press(reading, 'Stream');
  const { stream_id } = await command('dmm', 'measure_resistance', { duration_ms: 0 }, 'start_stream');
  const own = part(page, 'Stream of measure_voltage_dc');
  await sees(own, /samples, 1 without a value/);
  await sees(part(page, 'Stream of measure_resistance'), /^[1-9]\d* samples/);
  const csv = await page.request.get(await own.getByRole('link', { name: 'As CSV' }).getAttribute('href'));
  expect(await csv.text()).toMatch(/value.*timestamp_ms[^]*overload/);

  await page.getByRole('link', { name: 'Benches' }).click();
  const running = async () => (await lab.rest('GET /benches/rack/jobs')).jobs.map(({ job_id }) => job_id);
  await until('its own stream to stop', async () => (await running()).length < 2);
  expect(await running()).toEqual([stream_id]);
  await lab.rest(`POST /streams/${stream_id}/stop`, {}, viewer.token);
});

it('plots a long waveform on its own axis, on a dark phone and without barriers', async () => {
  const page = await open({ viewport: { width: 390, height: 800 }, colorScheme: 'dark' });
  await command('scope', 'waveform_points', { parameters: { value: 100_000 } });
  const { artifact_id, min, max } = await command('scope', 'waveform');
  const waveform = part(page, 'rack/scope waveform');
  await sees(waveform, '100,000 points, 100 ns apart, from -5 ms');
  await press(waveform, 'Zoom in');
  await sees(waveform, '50,000 of 100,000 points, 100 ns apart, from -2.5 ms');
  const plot = waveform.locator('.u-over');
  await plot.hover({ position: { x: 20, y: 20 } });
  await page.mouse.down();
  await plot.hover({ position: { x: 50, y: 20 } });
  await page.mouse.up();
  await sees(waveform, /^(?!50,000)[\d,]+ of 100,000 points/);
  const [{ lows, highs }] = (await lab.rest(`GET /artifacts/${artifact_id}/envelope`)).channels;
  expect(lows.length).toBeLessThan(1000);
  expect([Math.min(...lows), Math.max(...highs)]).toEqual([expect.closeTo(min, 5), expect.closeTo(max, 5)]);
  expect(await page.evaluate(() => document.documentElement.scrollWidth - innerWidth)).toBe(0);
  expect(await barriersOn(page)).toEqual([]);
});
