// Runs on a thread of its own: parsing megabytes would hold up every call, and a Stop.
import { readFileSync } from 'node:fs';
import { parentPort, workerData } from 'node:worker_threads';
import type { PartRequest } from './json-part.js';

const { file, bytes, isRows, path } = workerData as PartRequest;

function partOf(value: unknown, keys: string[]): unknown {
  if (keys.length === 0) return value;
  const parent = typeof value === 'object' && value !== null ? value : {};
  // A key may have dots of its own.
  const used = keys.findIndex((_, last) => Object.hasOwn(parent, keys.slice(0, last + 1).join('.'))) + 1;
  if (used > 0) return partOf(Reflect.get(parent, keys.slice(0, used).join('.')), keys.slice(used));
  const known = Object.keys(parent).slice(0, 20).join(', ').slice(0, 500);
  throw new Error(`"path" leads to no ${JSON.stringify(keys[0])}; there is ${known || 'nothing'} there`);
}

/** A row that lacks it has null there. */
function columnOf(lines: string[], keys: string[]): unknown[] {
  const failures: unknown[] = [];
  const column = lines.map((line) => {
    const row: unknown = JSON.parse(line);
    try {
      return partOf(row, keys);
    } catch (error) {
      failures.push(failures[0] ?? error);
      return null;
    }
  });
  if (failures.length > 0 && failures.length === lines.length) throw failures[0];
  return column;
}

const text = new TextDecoder().decode(readFileSync(file).subarray(0, bytes));
const steps = path ? path.split('.') : [];
const part = isRows
  ? columnOf(
      text.split('\n').filter((line) => line.trim()),
      steps,
    )
  : partOf(JSON.parse(text), steps);
if (
  Array.isArray(part) &&
  part.length > 0 &&
  part.every((item) => item === null || typeof item === 'number')
) {
  const numbers = Float64Array.from(part, (item: number | null) => item ?? NaN);
  parentPort?.postMessage(numbers, [numbers.buffer]);
} else parentPort?.postMessage(typeof part === 'string' ? part : JSON.stringify(part));
