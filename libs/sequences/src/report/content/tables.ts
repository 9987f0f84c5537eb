import { isNotable, type RunRecord, type StepRecord } from '../../record.js';
import { worstSteps } from './severity.js';
import {
  durationText,
  limitsText,
  marginText,
  markOf,
  nameText,
  readingText,
  sentText,
  type Mark,
} from './step-text.js';

const MOST_NOTABLE = 100;

export type Cell = string | Mark;

export interface Table {
  title: string;
  note?: string;
  /** The widths are percentages. */
  columns: { title: string; width: number }[];
  rows: Cell[][];
}

type Column<Item> = Table['columns'][number] & { cell: (item: Item) => Cell };

function tableOf<Item>(title: string, items: Item[], columns: Column<Item>[]): Table {
  return { title, columns, rows: items.map((item) => columns.map(({ cell }) => cell(item))) };
}

function lines(...parts: (string | false | undefined)[]): string {
  return parts.filter(Boolean).join('\n');
}

export function deviceTable({ devices }: RunRecord): Table {
  return tableOf('Devices', devices, [
    { title: 'Device', width: 10, cell: ({ device }) => device },
    { title: 'Kind', width: 10, cell: ({ kind }) => kind },
    {
      title: 'Hardware',
      width: 9,
      cell: ({ simulated }) => (simulated ? { text: 'SIMULATED', tone: 'caution' } : 'Real'),
    },
    { title: 'Serial', width: 13, cell: ({ serial }) => serial },
    { title: 'Identity', width: 30, cell: ({ identity = '' }) => identity },
    { title: 'Profile or app version', width: 28, cell: ({ version }) => version },
  ]);
}

const INDEX: Column<StepRecord> = { title: '#', width: 4.5, cell: ({ index }) => String(index) };
const FINDING: Column<StepRecord>[] = [
  { title: 'Verdict', width: 11, cell: markOf },
  { title: 'Value', width: 11, cell: readingText },
  { title: 'Limits', width: 13, cell: limitsText },
];

export function notableTable({ steps }: RunRecord): Table {
  const notable = steps.filter(isNotable);
  const table = tableOf('Failed and marginal steps', worstSteps(notable, MOST_NOTABLE), [
    INDEX,
    { title: 'Step', width: 20, cell: nameText },
    ...FINDING,
    { title: 'Margin', width: 8, cell: marginText },
    { title: 'Message', width: 32.5, cell: ({ message = '' }) => message },
  ]);
  if (notable.length <= MOST_NOTABLE) return table;
  return {
    ...table,
    note: `The worst ${MOST_NOTABLE} of ${notable.length}. The rest are under "All steps".`,
  };
}

export function stepTable({ steps, devices, started_at }: RunRecord): Table {
  const identities = new Map(devices.map(({ device, identity }) => [device, identity]));
  const firstDay = started_at.slice(0, 'YYYY-MM-DDT'.length);
  return tableOf('All steps', steps, [
    INDEX,
    { title: 'Step', width: 20, cell: (step) => lines(nameText(step), step.message) },
    ...FINDING,
    { title: 'Sent', width: 12, cell: sentText },
    { title: 'Raw reply', width: 11.5, cell: ({ raw = '' }) => raw },
    {
      title: 'Instrument',
      width: 8,
      // The identity is under "Devices", unless it changed during the run.
      cell: ({ device = '', identity }) => lines(device, identity !== identities.get(device) && identity),
    },
    {
      title: 'Time',
      width: 9,
      cell: ({ at, duration_ms, verdict }) =>
        verdict === 'skipped' ? '' : lines(at.replace(firstDay, ''), durationText(duration_ms)),
    },
  ]);
}
