import type { BenchgateError } from '#contracts/errors';
import { printable } from '#contracts/printable';

const CELL_CHARACTERS = 80;

type Cell = string | number | boolean | null | undefined;

export function table(headings: string[], rows: Cell[][]): string {
  const lines = [headings, ...rows].map((row) => row.map(cellText));
  const widths = headings.map((_, column) =>
    lines.reduce((widest, line) => Math.max(widest, line[column]?.length ?? 0), 0),
  );
  return lines
    .map((line) =>
      line
        .map((cell, column) => cell.padEnd(widths[column] ?? 0))
        .join('  ')
        .trimEnd(),
    )
    .join('\n');
}

function cellText(cell: Cell): string {
  const text = printable(String(cell ?? '').replace(/\s+/g, ' '));
  return text.length > CELL_CHARACTERS ? `${text.slice(0, CELL_CHARACTERS - 1)}…` : text;
}

export function printResult<Result>(result: Result, show: (result: Result) => string, json?: boolean): void {
  console.log(printable(json ? JSON.stringify(result) : show(result)));
}

/** For what is not the command's result. */
export function tell(text: string): void {
  console.error(printable(text));
}

export function printFailure(error: BenchgateError, json: boolean): void {
  if (json) console.log(JSON.stringify({ error: { code: error.code, message: error.message } }));
  tell(error.text);
}

export function labelsText(labels: Record<string, string>): string {
  return Object.entries(labels)
    .map((label) => label.join('='))
    .join(',');
}
