import { Injectable } from '@nestjs/common';
import { z } from 'zod';
import { spreadsheetCsv } from '#contracts/csv';
import { ERROR_CODES } from '#contracts/errors';
import { nameSchema, textSchema } from '#contracts/names';
import { RISKS } from '#contracts/tools';
import { WAYS_IN } from '../audit/audit-entry.js';
import { AuditHistory } from '../audit/audit-history.js';
import { AuditTail } from '../audit/audit-tail.js';
import { Chains, verificationSchema } from '../audit/chains.js';
import { historyEntrySchema, type HistoryEntry } from '../audit/history-entry.js';
import { isWithinJwt, narrowed } from '../policy/history-access.js';
import { OpenStreams } from './open-streams.js';
import { idSchema, operation, Streamed, streamedSchema, timeSchema, type Feature } from './operation.js';

const JSON_LINES = 'application/x-ndjson';
const COLUMNS = Object.keys(historyEntrySchema.shape);

export const filterSchema = z.strictObject({
  id: idSchema.optional().describe('One call, by the id in its result or error.'),
  parent: idSchema
    .or(z.literal('none'))
    .optional()
    .describe("A script run's id for its calls, or `none` to leave all scripts' calls out."),
  user: nameSchema.optional(),
  token: idSchema.optional(),
  via: z.enum(WAYS_IN).optional(),
  bench: nameSchema.optional(),
  tool: textSchema(200).optional().describe('A whole name.'),
  risk: z.enum(RISKS).optional(),
  outcome: z
    .enum(['ok', 'pending', 'failed', ...ERROR_CODES])
    .optional()
    .describe('`failed` is any error.'),
  since: timeSchema.optional(),
  until: timeSchema.optional(),
});

@Injectable()
export class History implements Feature {
  readonly operations = [
    operation({
      name: 'get_history',
      description:
        'Read your entries in the audit history, newest first. Use it to learn the true outcome of a call after outcome_unknown.',
      permission: 'user',
      route: 'GET /audit',
      tool: true,
      basic: true,
      input: filterSchema.extend({
        limit: z.coerce.number().int().min(1).max(10_000).default(20).describe('How many, at most 10000.'),
        before: idSchema.optional().describe('The `next` of the page before.'),
      }),
      output: z.object({ entries: z.array(historyEntrySchema), next: z.string().optional() }),
      run: async (caller, { limit, ...filter }) => {
        const { entries, next } = await this.history.page(narrowed(caller, filter), limit);
        return { entries: entries.filter((entry) => isWithinJwt(caller, entry)), next };
      },
    }),
    operation({
      name: 'export_history',
      description: 'Export entries, oldest first, as JSON Lines or CSV.',
      permission: 'user',
      route: 'GET /audit/export',
      input: filterSchema.extend({ format: z.enum(['jsonl', 'csv']).default('jsonl') }),
      output: streamedSchema,
      run: async (caller, { format, ...filter }, entry) => {
        const pages = this.streams.whileAllowed(caller, this.history.pages(narrowed(caller, filter)));
        await entry.commitIntent();
        entry.end('ok');
        return format === 'csv'
          ? new Streamed('text/csv; charset=utf-8', asCsv(pages))
          : new Streamed(JSON_LINES, asJsonLines(pages));
      },
    }),
    operation({
      name: 'tail_history',
      description:
        'Follow new entries as JSON Lines. An entry comes again when its outcome changes; blank lines keep the stream alive.',
      permission: 'user',
      route: 'GET /audit/tail',
      input: filterSchema.omit({ since: true, until: true }),
      output: streamedSchema,
      run: (caller, filter) =>
        new Streamed(
          JSON_LINES,
          asJsonLines(this.streams.whileAllowed(caller, this.tail.follow(narrowed(caller, filter))), '\n'),
        ),
    }),
    operation({
      name: 'verify_history',
      description: 'Check every row of the history against the hash chains and their signed heads.',
      permission: 'admin',
      route: 'GET /audit/verify',
      input: z.strictObject({}),
      output: verificationSchema,
      run: () => this.chains.verify(),
    }),
  ];

  constructor(
    private readonly history: AuditHistory,
    private readonly tail: AuditTail,
    private readonly chains: Chains,
    private readonly streams: OpenStreams,
  ) {}
}

async function* asJsonLines(pages: AsyncIterable<HistoryEntry[]>, whenEmpty = ''): AsyncGenerator<string> {
  for await (const page of pages)
    yield page.map((entry) => `${JSON.stringify(entry)}\n`).join('') || whenEmpty;
}

async function* asCsv(pages: AsyncIterable<HistoryEntry[]>): AsyncGenerator<string> {
  let header = true;
  for await (const page of pages) {
    const rows = page.map((entry) => ({
      ...entry,
      at: entry.at.toISOString(),
      arguments: JSON.stringify(entry.arguments),
    }));
    yield spreadsheetCsv(rows, { columns: COLUMNS, header, bom: header });
    header = false;
  }
}
