// Runs on a thread of its own: parsing megabytes would hold up every call, and a Stop.
import { readFileSync } from 'node:fs';
import { parentPort, workerData } from 'node:worker_threads';
import { partOf } from '#rules/json-path';
import type { PartRequest } from './json-part.js';

const { file, bytes, isRows, path } = workerData as PartRequest;

/** A row that lacks it has null there. */
function columnOf(lines: string[]): unknown[] {
  const failures: unknown[] = [];
  const column = lines.map((line) => {
    const row: unknown = JSON.parse(line);
    try {
      return partOf(row, path, 'path');
    } catch (error) {
      failures.push(failures[0] ?? error);
      return null;
    }
  });
  if (failures.length > 0 && failures.length === lines.length) throw failures[0];
  return column;
}

const text = new TextDecoder().decode(readFileSync(file).subarray(0, bytes));
const part = isRows
  ? columnOf(text.split('\n').filter((line) => line.trim()))
  : partOf(JSON.parse(text), path, 'path');
if (
  Array.isArray(part) &&
  part.length > 0 &&
  part.every((item) => item === null || typeof item === 'number')
) {
  const numbers = Float64Array.from(part, (item: number | null) => item ?? NaN);
  parentPort?.postMessage(numbers, [numbers.buffer]);
} else parentPort?.postMessage(typeof part === 'string' ? part : JSON.stringify(part));
