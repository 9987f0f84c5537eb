import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';

const COLLECT_EVERY_BYTES = 2 ** 20;

let collect: NodeJS.GCFunction | undefined;
let spentBytes = 0;

/**
 * Call it for each chunk of a transfer. Buffers hardly fill V8's young generation, so left alone it frees them
 * by full collections, which cost a transfer half its speed and pause every call for tens of milliseconds.
 */
export function noteSpent({ length }: Uint8Array): void {
  if ((spentBytes += length) < COLLECT_EVERY_BYTES) return;
  spentBytes = 0;
  // A quiet process is otherwise left so little room that the buffers in use set off full collections.
  if (!collect) setFlagsFromString('--expose-gc --heap-growing-percent=120');
  (collect ??= runInNewContext('gc') as NodeJS.GCFunction)({ type: 'minor' });
}
