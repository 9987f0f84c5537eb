import {
  countsOf,
  isNotable,
  reasonWith,
  RUN_VERDICTS,
  safeStateFailure,
  type Counts,
  type RunVerdict,
  type StepRecord,
} from './record.js';

const NOTABLE_SHOWN = 20;

export interface RunSummary {
  verdict: RunVerdict;
  reason?: string;
  safe_state?: string;
  counts: Counts;
  /** The first of the steps that failed, broke or came close. */
  notable: Partial<StepRecord>[];
}

/** Adds a run's steps up to its verdict, without keeping them. */
export class Tally {
  readonly summary: RunSummary = { verdict: 'pass', counts: countsOf([]), notable: [] };

  add(record: StepRecord): void {
    const { counts, notable } = this.summary;
    const { index, name, verdict, message, value, status, unit, limits, margin, marginal } = record;
    counts[verdict]++;
    if (marginal) counts.marginal++;
    if (isNotable(record) && notable.length < NOTABLE_SHOWN)
      notable.push({ index, name, verdict, message, value, status, unit, limits, margin, marginal });
    this.endsEarly({ verdict, message: `Step ${index}, ${name}: ${message ?? verdict}` });
  }

  breaks(message: string): void {
    this.endsEarly({ verdict: 'error', message });
  }

  madeSafe(failure: string | undefined): void {
    const { summary } = this;
    summary.safe_state = failure ?? 'ok';
    summary.reason = reasonWith(summary.reason, safeStateFailure(summary));
  }

  /** The first cause stays the reason, and the worst verdict the run's. */
  endsEarly({ verdict, message }: Pick<StepRecord, 'verdict' | 'message'>): void {
    const { summary } = this;
    summary.verdict =
      RUN_VERDICTS.findLast((each) => each === verdict || each === summary.verdict) ?? summary.verdict;
    if (verdict === 'error' || verdict === 'aborted') summary.reason ??= message;
  }
}
