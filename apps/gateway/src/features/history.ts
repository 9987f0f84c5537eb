import { Injectable } from '@nestjs/common';
import { stringify } from 'csv-stringify/sync';
import { z } from 'zod';
import { BenchgateError, ERROR_CODES } from '#contracts/errors';
import { LIMITS } from '#contracts/limits';
import { nameSchema, textSchema } from '#contracts/names';
import { RISKS } from '#contracts/tools';
import { matchesPattern } from '#rules/patterns';
import { WAYS_IN } from '../audit/audit-entry.js';
import { AuditHistory } from '../audit/audit-history.js';
import { AuditTail } from '../audit/audit-tail.js';
import { Chains, verificationSchema } from '../audit/chains.js';
import { historyEntrySchema, type HistoryEntry, type HistoryFilter } from '../audit/history-entry.js';
import { EventBus } from '../events/event-bus.js';
import { hasAdminScope, type Caller } from '../identity/caller.js';
import { Credentials } from '../identity/credentials.js';
import { coversBench } from '../identity/scope.js';
import { idSchema, operation, Streamed, streamedSchema, timeSchema, type Feature } from './operation.js';

const JSON_LINES = 'application/x-ndjson';
const COLUMNS = Object.keys(historyEntrySchema.shape);

const filterSchema = z.strictObject({
  id: idSchema.optional().describe('One call, by the id in its result or error.'),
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
        const pages = this.whileAllowed(caller, this.history.pages(narrowed(caller, filter)));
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
          asJsonLines(this.whileAllowed(caller, this.tail.follow(narrowed(caller, filter))), '\n'),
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

  private stopping = false;
  private readonly openStreams = new Map<string, number>();

  constructor(
    private readonly history: AuditHistory,
    private readonly tail: AuditTail,
    private readonly chains: Chains,
    private readonly credentials: Credentials,
    events: EventBus,
  ) {
    events.on('stopping', () => (this.stopping = true));
  }

  /** Breaks the stream off once the caller's access is less than it was (P6), so that it cannot pass for whole. */
  private async *whileAllowed(
    caller: Caller,
    pages: AsyncIterable<HistoryEntry[]>,
  ): AsyncGenerator<HistoryEntry[]> {
    const { id } = caller.user;
    const count = (change: number): number =>
      Number(this.openStreams.set(id, (this.openStreams.get(id) ?? 0) + change).get(id));
    try {
      if (count(1) > LIMITS.historyStreamsPerUser)
        throw new BenchgateError(
          'limit_exceeded',
          `You already have ${LIMITS.historyStreamsPerUser} history streams open.`,
        );
      for await (const page of pages) {
        const demoted = hasAdminScope(caller) !== hasAdminScope(await this.credentials.recheck(caller));
        if (demoted || this.stopping) throw new BenchgateError('unavailable', 'The stream was ended.');
        yield page;
      }
    } finally {
      count(-1);
    }
  }
}

/** An admin reads everything, a user their own entries, and a token narrowed to some benches or tools only its own. */
function narrowed(caller: Caller, { id, ...filter }: HistoryFilter & { id?: string }): HistoryFilter {
  const ids = id === undefined ? undefined : [id];
  if (hasAdminScope(caller)) return { ...filter, ids };
  const { user, credential } = caller;
  const token =
    credential.benches.includes('*') && credential.tools.includes('*') ? filter.token : credential.id;
  if ((filter.user ?? user.name) !== user.name || (filter.token ?? token) !== token) {
    throw new BenchgateError('forbidden', "Reading others' entries needs the admin scope.");
  }
  return { ...filter, ids, user: user.name, token };
}

/** A JWT has its token's id in the history, but may cover less. */
function isWithinJwt({ credential }: Caller, { bench, device, tool }: HistoryEntry): boolean {
  if (!credential.boughtWith) return true;
  const names = device === null ? [tool] : [tool, tool.replace(/^.*?__/, '')];
  return (
    (bench === null || coversBench(credential, bench)) &&
    credential.tools.some((pattern) => names.some((name) => matchesPattern(pattern, name)))
  );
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
    // Every text is quoted, since a spreadsheet that splits at semicolons would otherwise find new cells in it.
    yield stringify(rows, {
      columns: COLUMNS,
      header,
      bom: header,
      escape_formulas: true,
      quoted_string: true,
      record_delimiter: 'windows',
    });
    header = false;
  }
}
