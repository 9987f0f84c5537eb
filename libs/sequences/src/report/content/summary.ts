import { safeStateFailure, STEP_VERDICTS, type RunHead } from '../../record.js';
import { durationText, type Mark } from './step-text.js';

const HEADLINES: Record<RunHead['verdict'], Mark> = {
  pass: { text: '✓ PASS: the board passed', tone: 'good' },
  fail: { text: '✗ FAIL: the board failed', tone: 'bad' },
  error: { text: '! ERROR: the test broke, which says nothing of the board', tone: 'broken' },
  aborted: { text: '■ ABORTED: the run was stopped before its end', tone: 'broken' },
  running: { text: '… STILL RUNNING: there is no verdict yet', tone: 'caution' },
};

export function titleOf({ sequence, serial_number }: RunHead): string {
  return `${sequence.name} · ${serial_number}`;
}

export function headlineOf({ verdict, counts }: RunHead): Mark {
  const headline = HEADLINES[verdict];
  return verdict === 'error' && counts.fail > 0
    ? { ...headline, text: '! ERROR: the test broke, and the board also failed a check' }
    : headline;
}

/** The lines under the headline. */
export function detailsOf(run: RunHead): string[] {
  const { counts, total_steps } = run;
  // A failed safe state has a warning of its own.
  const reason = run.reason?.replace(safeStateFailure(run) ?? '', '').trim();
  const recorded = STEP_VERDICTS.reduce((sum, verdict) => sum + counts[verdict], 0);
  const parts = STEP_VERDICTS.filter((verdict) => counts[verdict] > 0).map(
    (verdict) =>
      `${counts[verdict]} ${verdict}${verdict === 'pass' && counts.marginal ? ` (${counts.marginal} marginal)` : ''}`,
  );
  const tally = `${recorded} of ${total_steps} steps recorded${parts.length ? `: ${parts.join(', ')}` : ''}.`;
  return reason ? [reason, tally] : [tally];
}

/** What a reader must know before trusting the verdict or touching the bench. */
export function warningsOf(run: RunHead): Mark[] {
  const warnings: Mark[] = [];
  const unsafe = safeStateFailure(run);
  if (unsafe) warnings.push({ text: unsafe, tone: 'bad' });
  const simulated = run.devices.filter((each) => each.simulated).map((each) => each.device);
  if (simulated.length)
    warnings.push({
      text: `SIMULATED: ${simulated.join(', ')}. Their readings do not come from real hardware.`,
      tone: 'caution',
    });
  return warnings;
}

export function factsOf(run: RunHead): [label: string, text: string][] {
  const { sequence, approval, started_at, ended_at, safe_state } = run;
  const took = (end: string): string => durationText(Date.parse(end) - Date.parse(started_at));
  return [
    ['Serial number', run.serial_number],
    ['Sequence', `${sequence.name}, version ${sequence.version}`],
    ['Operator', run.client ? `${run.operator}, through ${run.client}` : run.operator],
    ['SHA-256', sequence.sha256],
    ['Bench', run.edge_version ? `${run.bench} (edge ${run.edge_version})` : run.bench],
    ['Approved', `by ${approval.by} at ${approval.at}`],
    ['Started', started_at],
    ['Run', run.id],
    ['Ended', ended_at ? `${ended_at}, after ${took(ended_at)}` : 'Not yet'],
    ['Safe state', safe_state === undefined ? 'Not applied' : safe_state === 'ok' ? 'Applied' : 'FAILED'],
  ];
}
