import { spreadsheetCsv } from '#contracts/csv';
import { BenchgateError } from '#contracts/errors';
import { isJsonObject, type JsonObject } from '#contracts/json';
import { LIMITS } from '#contracts/limits';

const MOST_COLUMNS = 1000;

type Read = () => AsyncIterable<Buffer>;

/** A column for every key of any row. It resolves once all rows have been found good. */
export async function rowsAsCsv(read: Read): Promise<AsyncGenerator<string>> {
  const columns = new Set<string>();
  for await (const rows of rowsIn(read)) {
    for (const row of rows) for (const key of Object.keys(row)) columns.add(key);
    if (columns.size > MOST_COLUMNS) throw unusable(`they have over ${MOST_COLUMNS} different keys`);
  }
  return csvLines(read, [...columns]);
}

export async function* rowsAsJson(read: Read): AsyncGenerator<string> {
  let count = 0;
  yield '[';
  for await (const rows of rowsIn(read))
    yield rows.map((row) => (count++ > 0 ? ',' : '') + JSON.stringify(row)).join('');
  yield ']\n';
}

async function* csvLines(read: Read, columns: string[]): AsyncGenerator<string> {
  const cell = (value: unknown): unknown => (typeof value === 'boolean' ? String(value) : value);
  yield spreadsheetCsv([columns], { bom: true });
  for await (const rows of rowsIn(read))
    yield spreadsheetCsv(
      rows.map((row) => columns.map((key) => (Object.hasOwn(row, key) ? cell(row[key]) : null))),
      {},
    );
}

async function* rowsIn(read: Read): AsyncGenerator<JsonObject[]> {
  const decoder = new TextDecoder();
  let rest = '';
  for await (const chunk of read()) {
    const lines = (rest + decoder.decode(chunk, { stream: true })).split('\n');
    rest = lines.pop() ?? '';
    if (rest.length > LIMITS.requestBytes) throw unusable('a line is too long');
    yield parsed(lines);
  }
  yield parsed([rest]);
}

function parsed(lines: string[]): JsonObject[] {
  return lines
    .filter((line) => line.trim())
    .map((line) => {
      try {
        const row: unknown = JSON.parse(line);
        if (isJsonObject(row)) return row;
      } catch {
        // The same complaint fits.
      }
      throw unusable(`this line is no JSON object: ${line.slice(0, 100)}`);
    });
}

function unusable(reason: string): BenchgateError {
  return new BenchgateError('invalid_arguments', `The rows make no table, because ${reason}.`);
}
