import { escapeIdentifier } from 'pg';
import type { Sql } from '../storage/long-transaction.js';

/** With these, a page is at most 16 MB, or a single row. */
const ROWS_PER_PAGE = 1000;
const SMALL_ROW_BYTES = 16_000;

/** Rows travel as Postgres's own text for them, which is exact for every type once these are fixed. */
export async function prepareForRows(sql: Sql): Promise<void> {
  await sql(`SET LOCAL idle_in_transaction_session_timeout = 0; SET LOCAL datestyle = 'ISO';
    SET LOCAL intervalstyle = 'postgres'; SET LOCAL extra_float_digits = 3; SET LOCAL bytea_output = 'hex'`);
}

/** Each table's columns, from the catalogue. */
export async function findTables(sql: Sql): Promise<Record<string, string[]>> {
  const tables = await sql<{ name: string; columns: string[] }>(`
    SELECT relname AS name, array_agg(attname::text ORDER BY attnum) AS columns
    FROM pg_class JOIN pg_attribute ON attrelid = pg_class.oid AND attnum > 0 AND NOT attisdropped
    WHERE relkind = 'r' AND relnamespace = (SELECT oid FROM pg_namespace WHERE nspname = current_schema())
      AND NOT EXISTS (SELECT FROM pg_depend WHERE objid = pg_class.oid AND deptype = 'e')
    GROUP BY relname ORDER BY relname`);
  return Object.fromEntries(tables.map(({ name, columns }) => [name, columns]));
}

export async function* pagesOf<Row>(sql: Sql, query: string): AsyncGenerator<Row[]> {
  await sql(`DECLARE pages NO SCROLL CURSOR FOR ${query}`);
  for (let page; (page = await sql<Row>(`FETCH ${ROWS_PER_PAGE} FROM pages`)).length > 0;) yield page;
  await sql('CLOSE pages');
}

export async function* readRows(sql: Sql, table: string): AsyncGenerator<string[]> {
  const rows = `SELECT ctid, ROW(stored.*)::text AS text FROM ${escapeIdentifier(table)} stored`;
  // OFFSET keeps Postgres from making each row's text twice.
  const smallRows = `SELECT ctid, CASE WHEN octet_length(text) <= ${SMALL_ROW_BYTES} THEN text END AS text
    FROM (${rows} OFFSET 0) every`;
  for await (const page of pagesOf<{ ctid: string; text: string | null }>(sql, smallRows)) {
    yield page.flatMap(({ text }) => text ?? []);
    for (const { ctid } of page.filter(({ text }) => text === null))
      yield (await sql<{ text: string }>(`${rows} WHERE ctid = $1`, [ctid])).map(({ text }) => text);
  }
}

export async function insertRows(sql: Sql, table: string, pageJson: string): Promise<void> {
  const name = escapeIdentifier(table);
  await sql(
    `INSERT INTO ${name} OVERRIDING SYSTEM VALUE SELECT (parsed).*
     FROM (SELECT value::${name} AS parsed FROM json_array_elements_text($1::json) OFFSET 0) page`,
    [pageJson],
  );
}

/**
 * While `load` runs, rows may come in any order and no trigger changes them. Foreign keys are checked at the end.
 * All of this needs only the tables' owner, and no superuser.
 */
export async function loadingRows(sql: Sql, tables: string[], load: () => Promise<void>): Promise<void> {
  const names = tables.map(escapeIdentifier);
  const keys = await sql<{ owner: string; name: string; definition: string }>(
    `SELECT conrelid::regclass::text AS owner, quote_ident(conname) AS name, pg_get_constraintdef(oid) AS definition
     FROM pg_constraint WHERE contype = 'f' AND conrelid = ANY($1::text[]::regclass[])`,
    [names],
  );
  for (const { owner, name } of keys) await sql(`ALTER TABLE ${owner} DROP CONSTRAINT ${name}`);
  // A migration may have put rows there, which the backup has too.
  for (const name of names) await sql(`ALTER TABLE ${name} DISABLE TRIGGER USER; DELETE FROM ${name}`);
  await load();
  for (const name of names) await sql(`ALTER TABLE ${name} ENABLE TRIGGER USER; ANALYZE ${name}`);
  for (const { owner, name, definition } of keys)
    await sql(`ALTER TABLE ${owner} ADD CONSTRAINT ${name} ${definition}`);
  const counters = await sql<{ owner: string; name: string; counter: string | null }>(
    `SELECT attrelid::regclass::text AS owner, quote_ident(attname) AS name,
       pg_get_serial_sequence(attrelid::regclass::text, attname) AS counter
     FROM pg_attribute WHERE attnum > 0 AND NOT attisdropped AND attrelid = ANY($1::text[]::regclass[])`,
    [names],
  );
  for (const { owner, name, counter } of counters)
    if (counter) await sql(`SELECT setval($1, max(${name})) FROM ${owner}`, [counter]);
}
