import { WorkerQueue } from '../worker-queue.js';

export interface PartRequest {
  file: string;
  bytes: number;
  /** Then the path leads through each line, and gives a column. */
  isRows: boolean;
  path: string;
}

const queue = new WorkerQueue<PartRequest, Float64Array | string>(
  new URL('json-part-worker.js', import.meta.url),
  {
    tooMany: 'Too much JSON is being read at once.',
    failure: (cause) => `The artifact's JSON cannot be read so: ${cause}.`,
  },
);

/** The part of a JSON file that a path leads to: a list of numbers, or else text. One file is parsed at a time. */
export function jsonPart(request: PartRequest): Promise<Float64Array | string> {
  return queue.run(request);
}
