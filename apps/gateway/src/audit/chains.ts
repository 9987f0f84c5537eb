import { Injectable } from '@nestjs/common';
import { z } from 'zod';
import { Database } from '../storage/database.js';
import { canonicalText, chainHash, TEXT_COLUMNS, type AuditRow } from './audit-row.js';
import { AuditWriter } from './audit-writer.js';
import { ChainSeals, type ChainPoint } from './chain-seals.js';
import { withinPageBytes } from './page-size.js';

const ROWS_PER_PAGE = 2000;
const PROBLEMS_SHOWN = 100;

const PAGE = withinPageBytes(
  `SELECT position, id, round(extract(epoch FROM at) * 1000)::float8 AS at, duration_ms, from_edge,
     encode(hash, 'hex') AS hash, ${TEXT_COLUMNS.join()}
   FROM audit_rows WHERE chain = $1 AND position > $2 ORDER BY position LIMIT ${ROWS_PER_PAGE}`,
  'position',
);

export const verificationSchema = z.object({
  ok: z.boolean(),
  rows: z.number(),
  chains: z.number(),
  problems: z.array(z.string()),
});

export interface CheckedRow extends ChainPoint {
  at: number;
  problem?: string;
}

/** Checks the hash chains against their own hashes, their checkpoints and their signed heads. */
@Injectable()
export class Chains {
  /** Held by whatever walks the chains, since retention would pull rows from under a check. */
  private turn: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly database: Database,
    private readonly writer: AuditWriter,
    private readonly seals: ChainSeals,
  ) {}

  alone<T>(work: () => Promise<T>): Promise<T> {
    const result = this.turn.then(work);
    this.turn = result.catch(() => undefined);
    return result;
  }

  verify(): Promise<z.output<typeof verificationSchema>> {
    return this.alone(async () => {
      await this.writer.commit();
      const problems: string[] = [];
      const report = (problem: string): unknown => problems.length < PROBLEMS_SHOWN && problems.push(problem);
      // Before the heads, since a chain that starts meanwhile writes its head first.
      const stored = await this.ids();
      const files = await this.seals.heads();
      for (const { file, head } of files)
        if (!head) report(`${file} is not a head that this gateway signed.`);
      const heads = Map.groupBy(
        files.flatMap(({ head }) => head ?? []),
        ({ chain }) => chain,
      );
      for (const chain of stored)
        if (!heads.has(chain))
          report(
            `Chain ${chain} has no signed head in ${this.seals.folder}, so its newest rows may be gone.`,
          );
      const chains = new Set([...stored, ...heads.keys()]);
      let rows = 0;
      for (const chain of chains) rows += await this.verifyChain(chain, heads.get(chain) ?? [], report);
      return { ok: problems.length === 0, rows, chains: chains.size, problems };
    });
  }

  /** Of every chain that has rows, whether or not `audit_chains` knows it. */
  async ids(): Promise<number[]> {
    const { rows } = await this.database.query<{ chain: number }>({
      text: `WITH RECURSIVE found (chain) AS (
          SELECT min(chain) FROM audit_rows UNION ALL
          SELECT (SELECT min(chain) FROM audit_rows WHERE chain > found.chain) FROM found WHERE chain IS NOT NULL
        ) SELECT chain FROM found WHERE chain IS NOT NULL`,
    });
    return rows.map(({ chain }) => chain);
  }

  /** Where a chain begins now. A checkpoint that is not genuine is ignored, so the rows behind it are missed. */
  async start(chain: number): Promise<ChainPoint> {
    const { rows } = await this.database.query<{ checkpoint: string | null }>({
      text: 'SELECT checkpoint FROM audit_chains WHERE id = $1',
      values: [chain],
    });
    const checkpoint = await this.seals.open('audit-checkpoint', rows[0]?.checkpoint ?? '');
    return checkpoint?.chain === chain ? checkpoint : { chain, position: 0, hash: '' };
  }

  async *walk(start: ChainPoint): AsyncGenerator<CheckedRow[]> {
    const { chain } = start;
    let previous = start;
    // From below the first position, so that a row slipped in there is seen too.
    let from = Number.MIN_SAFE_INTEGER;
    for (;;) {
      const { rows } = await this.database.query<Record<string, unknown>>({
        text: PAGE,
        values: [chain, from],
      });
      if (rows.length === 0) return;
      yield rows.map((stored) => {
        for (const column in stored) stored[column] ??= undefined;
        const row = stored as unknown as AuditRow & { position: string; hash: string };
        const checked: CheckedRow = { chain, position: Number(row.position), hash: row.hash, at: row.at };
        if (checked.position > previous.position + 1) {
          checked.problem = missing(chain, previous.position + 1, checked.position - 1);
        } else if (
          row.hash !==
          chainHash(this.seals.rowKey, previous.hash, canonicalText(chain, checked.position, row))
        ) {
          checked.problem = `Chain ${chain}: row ${checked.position} (entry ${row.id}) was edited or forged.`;
        }
        return (previous = checked);
      });
      from = previous.position;
    }
  }

  private async verifyChain(
    chain: number,
    heads: ChainPoint[],
    report: (problem: string) => unknown,
  ): Promise<number> {
    let last = await this.start(chain);
    let count = 0;
    for await (const page of this.walk(last)) {
      for (const row of page) {
        if (row.problem) report(row.problem);
        else if (heads.some((head) => head.position === row.position && head.hash !== row.hash)) {
          report(`Chain ${chain} is not the one whose head was signed at row ${row.position}.`);
        }
        last = row;
      }
      count += page.length;
    }
    for (const { position } of heads)
      if (position > last.position) report(missing(chain, last.position + 1, position));
    return count;
  }
}

function missing(chain: number, from: number, to: number): string {
  return `Chain ${chain}: ${from === to ? `row ${from} was` : `rows ${from} to ${to} were`} deleted.`;
}
