import { stringify, type Input, type Options } from 'csv-stringify/sync';

/** Every text is quoted, since a spreadsheet that splits at semicolons would otherwise find new cells in it. */
export function spreadsheetCsv(rows: Input, layout: Pick<Options, 'bom' | 'columns' | 'header'>): string {
  return stringify(rows, {
    ...layout,
    escape_formulas: true,
    quoted_string: true,
    record_delimiter: 'windows',
  });
}
