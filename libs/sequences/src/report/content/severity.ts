import { isNotable, type StepRecord } from '../../record.js';

function rankOf(step: StepRecord): number {
  if (!isNotable(step)) return 3;
  if (step.marginal) return 2;
  return step.verdict === 'fail' ? 1 : 0;
}

/** What broke, then what failed, then the rest, each by its margin. A failure without one leads its kind. */
export function worstFirst(a: StepRecord, b: StepRecord): number {
  const marginOf = (step: StepRecord): number => step.margin ?? (isNotable(step) ? -Infinity : Infinity);
  return rankOf(a) - rankOf(b) || marginOf(a) - marginOf(b) || a.index - b.index;
}

export function worstOf(steps: StepRecord[]): StepRecord {
  return steps.reduce((worst, step) => (worstFirst(step, worst) < 0 ? step : worst));
}

/** The worst steps, in the order in which they ran. */
export function worstSteps(steps: StepRecord[], most: number): StepRecord[] {
  return steps
    .toSorted(worstFirst)
    .slice(0, most)
    .sort((a, b) => a.index - b.index);
}
