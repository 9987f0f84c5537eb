import type { Readable } from 'node:stream';

const LONGEST_LINE = 2000;
const LINES_PER_SECOND = 200;
const PAUSE_AFTER_FLOOD_MS = 10;

/** Passes on a stream's lines, cut in length and in rate, so that a child process cannot flood the edge (P7). */
export function forwardOutput(stream: Readable, log: (line: string) => void): void {
  let unfinished = '';
  let windowEnd = 0;
  let linesInWindow = 0;

  const forward = (line: string) => {
    linesInWindow++;
    if (linesInWindow <= LINES_PER_SECOND) log(line.slice(0, LONGEST_LINE).trimEnd());
    else if (linesInWindow === LINES_PER_SECOND + 1)
      log('(The app writes too much; lines are being dropped.)');
  };

  stream.setEncoding('utf8');
  stream.on('data', (chunk: string) => {
    if (performance.now() > windowEnd) [windowEnd, linesInWindow] = [performance.now() + 1000, 0];
    const lines = (unfinished + chunk).split('\n');
    unfinished = (lines.pop() ?? '').slice(0, LONGEST_LINE);
    lines.forEach(forward);
    // Even dropping costs the edge time, so a flood is read slowly.
    if (linesInWindow > LINES_PER_SECOND || unfinished.length === LONGEST_LINE) {
      stream.pause();
      setTimeout(() => stream.resume(), PAUSE_AFTER_FLOOD_MS);
    }
  });
  stream.on('end', () => {
    if (unfinished) forward(unfinished);
  });
}
