import { once } from 'node:events';
import { Worker } from 'node:worker_threads';
import { BenchgateError, messageOf } from '#contracts/errors';

const MOST_WAITING = 32;
const WORKER_MB = 512;

export interface PartRequest {
  file: string;
  bytes: number;
  /** Then the path leads through each line, and gives a column. */
  isRows: boolean;
  path: string;
}

let last: Promise<unknown> = Promise.resolve();
let waiting = 0;

/** The part of a JSON file that a path leads to: a list of numbers, or else text. One file is parsed at a time. */
export async function jsonPart(workerData: PartRequest): Promise<Float64Array | string> {
  if (waiting >= MOST_WAITING)
    throw new BenchgateError('limit_exceeded', 'Too much JSON is being read at once. Try again shortly.');
  waiting++;
  const parsed = last.then(() => {
    const options = { workerData, resourceLimits: { maxOldGenerationSizeMb: WORKER_MB } };
    return once(new Worker(new URL('json-part-worker.js', import.meta.url), options), 'message');
  });
  last = parsed.catch(() => undefined).then(() => waiting--);
  try {
    return (await parsed)[0] as Float64Array | string;
  } catch (error) {
    throw new BenchgateError(
      'invalid_arguments',
      `The artifact's JSON cannot be read so: ${messageOf(error)}.`,
    );
  }
}
