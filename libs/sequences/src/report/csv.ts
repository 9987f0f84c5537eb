import { spreadsheetCsv } from '#contracts/csv';
import type { RunRecord, StepRecord } from '../record.js';
import { numberOf, repeatNumberOf, valueText } from './content/step-text.js';

const COLUMNS: Record<string, (step: StepRecord, run: RunRecord) => string | number | undefined> = {
  run_id: (_, run) => run.id,
  serial_number: (_, run) => run.serial_number,
  sequence: (_, run) => run.sequence.name,
  sequence_version: (_, run) => run.sequence.version,
  run_verdict: (_, run) => run.verdict,
  step: (step) => step.index,
  name: (step) => step.name,
  type: (step) => step.type,
  cleanup: (step) => String(step.cleanup ?? false),
  variable: (step) => step.series?.variable,
  variable_value: (step) => repeatNumberOf(step) ?? step.series?.x,
  verdict: (step) => step.verdict,
  marginal: (step) => String(step.marginal ?? false),
  value: (step) => numberOf(step) ?? valueText(step),
  unit: (step) => step.unit,
  status: (step) => step.status,
  comparison: (step) => step.limits?.comparison,
  low: (step) => step.limits?.low,
  high: (step) => step.limits?.high,
  expected: (step) => step.limits?.expected,
  margin: (step) => step.margin,
  message: (step) => step.message,
  device: (step) => step.device,
  identity: (step) => step.identity,
  simulated: (step, run) => run.devices.find(({ device }) => device === step.device)?.simulated.toString(),
  command: (step) => step.command,
  arguments: (step) => step.arguments && JSON.stringify(step.arguments),
  sent: (step) => step.sent,
  raw: (step) => step.raw,
  at: (step) => step.at,
  duration_ms: (step) => step.duration_ms,
  call_id: (step) => step.call_id,
};

export function csvReport(run: RunRecord): string {
  const cells = Object.values(COLUMNS);
  const rows = run.steps.map((step) => cells.map((cell) => cell(step, run)));
  // Without the mark, Excel misreads Ω and µ.
  return spreadsheetCsv([Object.keys(COLUMNS), ...rows], { bom: true });
}
