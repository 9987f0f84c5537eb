import { parseXml, XmlElement } from '@rgrove/parse-xml';
import { parse as parseCsv } from 'csv-parse/sync';
import { parse as parseHtml } from 'parse5';
import { extractText } from 'unpdf';
import { describe, expect, test } from 'vitest';
import { REPORT_FORMATS, type ReportFormat, type RunRecord } from '../src/record.js';
import { renderReport } from '../src/report/render-report.js';
import { action, broken, check, failing, passing, RAIL, runOf, sweep } from './runs.js';

const MARKUP = `</td><script>alert("x")</script> ]]> & '`;
const awkward = runOf(
  [{ ...check('=1+1', 5, RAIL), message: MARKUP, raw: 'a\0b\x1b\ud800\uffff' }, ...sweep(MARKUP, [3.3, 3.3])],
  { serial_number: MARKUP },
);

const textOf = async (run: RunRecord, format: ReportFormat) =>
  Buffer.from(await renderReport(run, format)).toString();
const pagesOf = async (run: RunRecord) => (await extractText(await renderReport(run, 'pdf'))).text;
const nodesIn = (node: any): any[] => [node, ...(node.childNodes ?? node.children ?? []).flatMap(nodesIn)];
const htmlNodes = async (run: RunRecord) => nodesIn(parseHtml(await textOf(run, 'html')));

const READERS = {
  html: async (run: RunRecord) => (await htmlNodes(run)).map(({ value }) => value ?? '').join(' '),
  pdf: async (run: RunRecord) => (await pagesOf(run)).join(' '),
};

describe.each(Object.entries(READERS))('%s', (_, read) => {
  test('tells the verdicts apart in words', async () => {
    expect(await read(passing)).toContain('PASS: the board passed');
    expect(await read({ ...passing, verdict: 'aborted' })).toContain('ABORTED');
    expect(await read({ ...passing, verdict: 'running', ended_at: undefined })).toContain('STILL RUNNING');
    expect(await read(broken)).toMatch(/the test broke.*dmm did not answer.*SIMULATED: psu, dmm.*Applied/s);
    expect(await read({ ...broken, safe_state: 'psu is gone' })).toMatch(/SAFE STATE FAILED.*psu is gone/);
  });

  test('holds the facts, then what failed, the plots and every step', async () => {
    const text = await read(failing);
    expect(text).toMatch(/the board failed.*Devices.*Failed and marginal steps.*Plots.*All steps/s);
    const { serial_number, operator, sequence, approval, bench, devices } = failing;
    for (const fact of [serial_number, operator, sequence.sha256, approval.by, bench, devices[1]?.identity])
      expect(text).toContain(fact);
    for (const words of [
      '3.1999999 V',
      'Shunt ±1% at 25 °C',
      '100.96 Ω',
      '-412.5 µV',
      'Смещение, entrée',
      'overload',
      ':OUTP CH1,OFF',
    ])
      // A PDF reader gives the micro sign as a Greek mu.
      expect(text.normalize('NFKC')).toContain(words.normalize('NFKC'));
  });

  test('keeps text as text', async () => {
    const text = await read(awkward);
    expect(text).toContain(MARKUP);
    expect(text).toContain('a\\u0000b\\u001b');
  });

  test('renders a run that has no steps yet', async () => {
    expect(await read(runOf([], { verdict: 'running', total_steps: 7 }))).toContain('0 of 7 steps recorded');
  });
});

test('HTML runs and loads nothing', async () => {
  const nodes = await htmlNodes(awkward);
  expect(nodes.filter(({ tagName }) => tagName === 'svg')).toHaveLength(2);
  expect(nodes.filter(({ tagName }) => tagName === 'script')).toEqual([]);
  expect(nodes.flatMap(({ attrs = [] }) => attrs).filter(({ name }) => /^(src|href|on)/.test(name))).toEqual(
    [],
  );
});

describe('PDF', () => {
  test('numbers its pages, repeats the header and loses nothing of a row that outgrows a page', async () => {
    const words = Array.from({ length: 400 }, (_, place) => `w${place}`);
    const pages = await pagesOf(runOf([{ ...action('Dump', 'DUMP?'), raw: words.join(' ') }]));
    expect(pages.length).toBeGreaterThan(2);
    pages.forEach((page, place) => {
      expect(page).toContain(`Page ${place + 1} of ${pages.length}`);
      expect(page).toContain('Raw reply');
    });
    expect(pages.join(' ').match(/\bw\d+/g)).toEqual(words);
  });

  test('names the characters that it cannot draw', async () => {
    expect((await pagesOf(runOf([], { operator: 'a电b\u200bc𠀀' })))[0]).toContain(
      'a[U+7535]b[U+200B]c[U+20000]',
    );
  });
});

describe('JUnit', () => {
  async function junitOf(run: RunRecord) {
    const elements: XmlElement[] = nodesIn(parseXml(await textOf(run, 'junit'))).filter(
      (node) => node instanceof XmlElement,
    );
    return (name: string) => elements.filter((element) => element.name === name);
  }

  test('has a case of a unique name for each step, with its measurement', async () => {
    const all = await junitOf(failing);
    expect(all('testsuite')[0]?.attributes).toMatchObject({ tests: '16', failures: '4', errors: '0' });
    expect(new Set(all('testcase').map(({ attributes }) => attributes.name)).size).toBe(16);
    expect(all('failure')[2]?.attributes.message).toBe('Read 3.1999999 V, expected 3.2 <= x <= 3.4 V');
    expect(all('system-out')[3]?.text).toContain('value: 100.96 Ω');
  });

  test.each<[string, RunRecord, number]>([
    ['passed', passing, 0],
    ['broke at a step', broken, 1],
    ['broke between steps', { ...passing, verdict: 'error' }, 1],
    ['broke after a failure', { ...failing, verdict: 'error' }, 1],
    ['was aborted', { ...passing, verdict: 'aborted' }, 1],
    ['still runs', { ...passing, verdict: 'running', ended_at: undefined }, 1],
    ['left the bench unsafe', { ...passing, safe_state: 'psu is gone' }, 1],
  ])('counts the errors of a run that %s', async (_, run, errors) => {
    const all = await junitOf(run);
    expect(all('error')).toHaveLength(errors);
    expect(all('skipped')).toHaveLength(run.counts.skipped);
    expect(all('testsuites')[0]?.attributes.errors).toBe(String(errors));
  });

  test('stays well-formed whatever the text', async () => {
    const all = await junitOf(awkward);
    expect(
      all('property').find(({ attributes }) => attributes.name === 'serial_number')?.attributes.value,
    ).toBe(MARKUP);
    expect(all('system-out')[0]?.text).toContain('a\\u0000b\\u001b\ufffd\ufffd');
  });
});

test('CSV has a row for each step, with numbers as numbers and no formulas', async () => {
  const rowsOf = async (run: RunRecord) =>
    parseCsv<Record<string, string>>(await textOf(run, 'csv'), { bom: true, columns: true });
  const rows = await rowsOf(failing);
  expect(rows).toHaveLength(16);
  expect(rows[4]).toMatchObject({
    run_id: failing.id,
    serial_number: 'SN-0042',
    value: '-412.5',
    low: '-50',
    unit: 'µV',
  });
  expect(rows[9]).toMatchObject({ value: 'overload', verdict: 'fail', variable_value: '200' });
  expect((await rowsOf(awkward))[0]).toMatchObject({ name: "'=1+1", message: MARKUP });
});

test('JSON is the record', async () => {
  expect(JSON.parse(await textOf(awkward, 'json'))).toEqual(awkward);
});

test.each(REPORT_FORMATS)('%s has a buffer of its own, to transfer', async (format) => {
  const bytes = await renderReport(passing, format);
  expect(bytes.buffer.byteLength).toBe(bytes.length);
});
