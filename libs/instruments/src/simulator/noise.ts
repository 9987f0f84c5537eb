import { createHash } from 'node:crypto';

/** Evenly between -1 and 1. The same seed gives the same run, so that a failure can be repeated. */
export function seededNoise(seed: string): () => number {
  let state = createHash('sha256').update(seed).digest().readUInt32BE();
  return () => {
    state = (Math.imul(state, 1_664_525) + 1_013_904_223) >>> 0;
    return state / 2 ** 31 - 1;
  };
}
