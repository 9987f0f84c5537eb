// Runs on a thread of its own: parsing megabytes would hold up every call, and a Stop.
import { readFileSync } from 'node:fs';
import { parentPort, workerData } from 'node:worker_threads';

const { file, path } = workerData as { file: string; path: string };

function partOf(value: unknown, keys: string[]): unknown {
  if (keys.length === 0) return value;
  const parent = typeof value === 'object' && value !== null ? value : {};
  // A key may have dots of its own.
  const used = keys.findIndex((_, last) => Object.hasOwn(parent, keys.slice(0, last + 1).join('.'))) + 1;
  if (used > 0) return partOf(Reflect.get(parent, keys.slice(0, used).join('.')), keys.slice(used));
  const known = Object.keys(parent).slice(0, 20).join(', ').slice(0, 500);
  throw new Error(`"path" leads to no ${JSON.stringify(keys[0])}; there is ${known || 'nothing'} there`);
}

const part = partOf(JSON.parse(new TextDecoder().decode(readFileSync(file))), path ? path.split('.') : []);
if (
  Array.isArray(part) &&
  part.length > 0 &&
  part.every((item) => item === null || typeof item === 'number')
) {
  const numbers = Float64Array.from(part, (item: number | null) => item ?? NaN);
  parentPort?.postMessage(numbers, [numbers.buffer]);
} else parentPort?.postMessage(typeof part === 'string' ? part : JSON.stringify(part));
