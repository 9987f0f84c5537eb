import { judgeNumber, limitsOf, type NumericCheck } from '../src/checks.js';
import { countsOf, type RunRecord, type StepRecord } from '../src/record.js';

type Step = Omit<StepRecord, 'index' | 'at' | 'duration_ms'>;

const START = Date.parse('2026-03-02T09:15:00Z');
const timeOf = (place: number) => new Date(START + place * 137).toISOString();
const IDENTITIES = {
  psu: 'RIGOL TECHNOLOGIES,DP832,DP8A0001,00.01.16',
  dmm: 'Keysight Technologies,34465A,MY0001,A.03.01',
};

export function action(name: string, sent: string): Step {
  return { name, type: 'action', verdict: 'done', device: 'psu', identity: IDENTITIES.psu, sent };
}

export function check(name: string, value: number | null, limits: Partial<NumericCheck>, unit = 'V'): Step {
  const numeric: NumericCheck = { of: 'number', comparison: 'GELE', closeWithin: 0.05, ...limits };
  return {
    name,
    type: 'numeric_limit',
    device: 'dmm',
    identity: IDENTITIES.dmm,
    sent: 'READ?',
    raw: (value ?? 9.9e37).toExponential(8).toUpperCase(),
    value,
    status: value === null ? 'overload' : undefined,
    unit,
    limits: limitsOf(numeric),
    ...judgeNumber(numeric, value),
  };
}

export const RAIL = { low: 3.2, high: 3.4 };

export function sweep(name: string, values: (number | null)[]): Step[] {
  return values.map((value, place) => ({
    ...check(name, value, RAIL),
    series: { name, variable: 'load_mA', x: String(place * 50) },
  }));
}

export function runOf(steps: Step[], head: Partial<RunRecord> = {}): RunRecord {
  return {
    id: 'run_7f3a9c21',
    sequence: { id: 'seq_1', name: 'Power check', version: 3, sha256: '9f86d081'.repeat(8) },
    serial_number: 'SN-0042',
    operator: 'operator@example.com',
    bench: 'power-1',
    edge_version: '0.1.0',
    approval: { by: 'reviewer@example.com', at: '2026-03-01T16:40:00.000Z' },
    devices: Object.entries(IDENTITIES).map(([device, identity]) => ({
      device,
      kind: 'instrument',
      version: '2c26b46b68ff',
      serial: String(identity.split(',')[2]),
      identity,
      simulated: false,
    })),
    started_at: timeOf(0),
    ended_at: timeOf(steps.length),
    verdict: steps.some(({ verdict }) => verdict === 'fail') ? 'fail' : 'pass',
    total_steps: steps.length,
    counts: countsOf(steps),
    steps: steps.map((step, place) => ({ ...step, index: place + 1, at: timeOf(place), duration_ms: 12.5 })),
    ...head,
  };
}

const POWER_UP = [
  action('Set 5 V', ':SOUR1:VOLT 5'),
  action('Limit to 0.5 A', ':SOUR1:CURR 0.5'),
  action('Output on', ':OUTP CH1,ON'),
];
const POWER_DOWN = { ...action('Output off', ':OUTP CH1,OFF'), cleanup: true };

export const passing = runOf([
  ...POWER_UP,
  { name: 'Settle', type: 'wait', verdict: 'done' },
  check('3.3 V rail', 3.3012, RAIL),
  check('Idle current', 0.142, { comparison: 'LT', high: 0.25 }, 'A'),
  POWER_DOWN,
]);

export const failing = runOf([
  ...POWER_UP,
  check('Shunt ±1% at 25 °C', 100.96, { low: 99, high: 101 }, 'Ω'),
  check('Смещение, entrée', -412.5, { low: -50, high: 50 }, 'µV'),
  ...sweep('Rail under load', [3.33, 3.32, 3.31, 3.29, null, 3.26, 3.24, 3.205, 3.1999999, 3.15]),
  POWER_DOWN,
]);

export const broken = runOf(
  [
    ...POWER_UP,
    {
      name: '3.3 V rail',
      type: 'numeric_limit',
      verdict: 'error',
      device: 'dmm',
      sent: 'READ?',
      message: 'dmm did not answer within 5 s.',
    },
    { name: 'Idle current', type: 'numeric_limit', verdict: 'skipped' },
    POWER_DOWN,
  ],
  {
    verdict: 'error',
    reason: 'Step 4: dmm did not answer within 5 s.',
    safe_state: 'ok',
    devices: passing.devices.map((device) => ({ ...device, simulated: true })),
  },
);
