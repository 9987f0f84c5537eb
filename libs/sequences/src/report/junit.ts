import { safeStateFailure, type RunRecord, type StepRecord } from '../record.js';
import { limitsText, marginText, nameText, readingText, sentText } from './content/step-text.js';
import { detailsOf, headlineOf, titleOf, warningsOf } from './content/summary.js';
import { element, escaped } from './markup.js';

type Outcome = 'failure' | 'error' | 'skipped';

const OUTCOMES: Partial<Record<StepRecord['verdict'] | RunRecord['verdict'], Outcome>> = {
  fail: 'failure',
  error: 'error',
  aborted: 'error',
  running: 'error',
  skipped: 'skipped',
};

interface TestCase {
  name: string;
  ms: number;
  verdict: keyof typeof OUTCOMES;
  message: string;
  output: string;
}

/** Keeps to junit-10.xsd of Jenkins' xUnit plugin, which is stricter than GitLab and GitHub's reporters. */
export function junitReport(run: RunRecord): string {
  const cases = [
    ...run.steps.map((step) => stepCase(step, String(run.total_steps).length)),
    ...runCases(run),
  ];
  const count = (outcome: Outcome): number =>
    cases.filter(({ verdict }) => OUTCOMES[verdict] === outcome).length;
  const totals = {
    name: titleOf(run),
    tests: cases.length,
    failures: count('failure'),
    errors: count('error'),
    time: seconds(
      run.ended_at
        ? Date.parse(run.ended_at) - Date.parse(run.started_at)
        : cases.reduce((sum, { ms }) => sum + ms, 0),
    ),
  };
  const suite = element(
    'testsuite',
    { ...totals, skipped: count('skipped'), timestamp: run.started_at, hostname: run.bench },
    `\n${element('properties', {}, ...propertiesOf(run))}\n`,
    cases.map((each) => `${testCase(each, run.sequence.name)}\n`).join(''),
    element(
      'system-out',
      {},
      escaped([headlineOf(run), ...warningsOf(run)].map(({ text }) => text).join('\n')),
    ),
  );
  return `<?xml version="1.0" encoding="UTF-8"?>\n${element('testsuites', totals, suite)}\n`;
}

function seconds(ms: number): string {
  return (Math.max(0, ms) / 1000).toFixed(3);
}

function testCase({ name, ms, verdict, message, output }: TestCase, classname: string): string {
  const outcome = OUTCOMES[verdict];
  return element(
    'testcase',
    { name, classname, time: seconds(ms) },
    // GitLab shows the text of the element, and Jenkins its message.
    outcome ? element(outcome, { type: verdict, message }, escaped(message)) : '',
    output && element('system-out', {}, escaped(output)),
  );
}

function stepCase(step: StepRecord, digits: number): TestCase {
  const [value, limits] = [readingText(step), limitsText(step)];
  const facts = {
    value,
    limits,
    margin: marginText(step) + (step.marginal ? ' (marginal)' : ''),
    sent: sentText(step),
    reply: step.raw,
    device: step.device,
    identity: step.identity,
    at: step.at,
  };
  return {
    // GitLab drops a case whose name it has seen, and most readers sort by name.
    name: `${String(step.index).padStart(digits, '0')} ${nameText(step)}`,
    ms: step.duration_ms,
    verdict: step.verdict,
    message: step.message ?? (value && limits ? `Read ${value}, expected ${limits}` : step.verdict),
    output: Object.entries(facts)
      .flatMap(([name, text]) => (text ? [`${name}: ${text}`] : []))
      .join('\n'),
  };
}

/** Readers judge by the cases alone, so what no step shows needs a case of its own. */
function runCases(run: RunRecord): TestCase[] {
  const cases: Pick<TestCase, 'name' | 'verdict' | 'message'>[] = [];
  const { verdict } = run;
  if (verdict !== 'pass' && !run.steps.some((step) => step.verdict === verdict))
    cases.push({ name: 'Run', verdict, message: [headlineOf(run).text, ...detailsOf(run)].join('\n') });
  const unsafe = safeStateFailure(run);
  if (unsafe) cases.push({ name: 'Safe state', verdict: 'error', message: unsafe });
  return cases.map((each) => ({ ...each, ms: 0, output: '' }));
}

const RUN_FACTS = [
  'verdict',
  'reason',
  'serial_number',
  'operator',
  'client',
  'bench',
  'edge_version',
  'started_at',
  'ended_at',
  'safe_state',
] as const;

function propertiesOf(run: RunRecord): string[] {
  const prefixed = (prefix: string, facts: Record<string, string | number | boolean | undefined>): string[] =>
    Object.entries(facts).flatMap(([name, value]) =>
      value === undefined ? [] : [`\n${element('property', { name: prefix + name, value: String(value) })}`],
    );
  return [
    ...prefixed('', { run_id: run.id }),
    ...RUN_FACTS.flatMap((name) => prefixed('', { [name]: run[name] })),
    ...prefixed('sequence.', run.sequence),
    ...prefixed('approval.', run.approval),
    ...run.devices.flatMap(({ device, ...facts }) => prefixed(`device.${device}.`, facts)),
  ];
}
