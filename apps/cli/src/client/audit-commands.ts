import { pipeline } from 'node:stream/promises';
import type { Command } from 'commander';
import { BenchgateError } from '#contracts/errors';
import { printable } from '#contracts/printable';
import { api, send } from './api.js';
import { clientCommand } from './client-command.js';
import { number, pastTime } from './flag-values.js';
import { table } from './output.js';

interface Entry {
  at: string;
  user: string | null;
  bench: string | null;
  tool: string;
  arguments: unknown;
  outcome: string;
  durationMs: number | null;
}

const FILTERS = {
  '--id <id>': 'one call',
  '--user <name>': 'by this user',
  '--token <id>': 'with this token',
  '--via <way>': 'mcp, rest, cli, shell, gateway or edge',
  '--bench <name>': 'on this bench',
  '--tool <name>': 'of this tool',
  '--parent <id>': "a script run's calls; with none, no script's",
  '--risk <risk>': 'read-only, write or dangerous',
  '--outcome <outcome>': 'ok, an error code, or failed for any error',
};

const PERIOD: Record<string, [string, typeof pastTime]> = {
  '--since <time>': ['from a time, or a while ago such as 2h', pastTime],
  '--until <time>': ['up to a time', pastTime],
};

export function addAuditCommands(program: Command): void {
  const audit = program.command('audit').description('read, export and verify the audit history');

  clientCommand(audit, {
    usage: 'list',
    summary: 'list entries, newest first',
    flags: {
      '--limit <n>': ['how many (default: 50)', number],
      '--before <id>': 'older than this entry',
      ...FILTERS,
      ...PERIOD,
    },
    run: (_, { limit = 50, ...filter }: { limit?: number }) => newest(limit, filter),
    show: (entries) =>
      table(['TIME', 'USER', 'BENCH', 'TOOL', 'OUTCOME', 'MS', 'ARGUMENTS'], entries.map(cellsOf)),
  });

  clientCommand(audit, {
    usage: 'export',
    summary: 'write entries to stdout, oldest first',
    flags: { '--format <format>': 'jsonl (the default) or csv', ...FILTERS, ...PERIOD },
    run: async (_, flags) => {
      const response = await send('GET', '/audit/export', { ...flags, json: undefined });
      await pipeline(response, process.stdout, { end: false }).catch(() =>
        Promise.reject(brokenOff('The export is incomplete')),
      );
    },
  });

  clientCommand(audit, {
    usage: 'tail',
    summary: 'print entries as they happen',
    flags: FILTERS,
    run: (_, { json, ...filter }: { json?: true }) => tail(filter, json),
  });

  clientCommand(audit, {
    usage: 'verify',
    summary: 'check that no row has been edited or deleted',
    run: async () => {
      const result = await api<{ ok: boolean; rows: number; problems: string[] }>('GET', '/audit/verify');
      if (!result.ok) process.exitCode = 1;
      return result;
    },
    show: ({ ok, rows, problems }) =>
      ok ? `All ${rows} rows are intact.` : ['The history has been tampered with:', ...problems].join('\n  '),
  });
}

async function newest(limit: number, filter: object): Promise<Entry[]> {
  const all: Entry[] = [];
  let page = filter;
  do {
    const { entries, next } = await api<{ entries: Entry[]; next?: string }>('GET', '/audit', {
      ...page,
      limit: Math.min(limit - all.length, 10_000),
    });
    all.push(...entries);
    if (!next) break;
    page = { ...filter, before: next };
  } while (all.length < limit);
  return all;
}

async function tail(filter: object, json?: true): Promise<never> {
  const { createInterface } = await import('node:readline');
  const input = await send('GET', '/audit/tail', filter);
  try {
    for await (const line of createInterface({ input })) {
      if (line)
        console.log(
          printable(
            json
              ? line
              : cellsOf(JSON.parse(line) as Entry)
                  .join('  ')
                  .replaceAll('\n', ' '),
          ),
        );
    }
  } catch {
    // However it ends, it should not have.
  }
  throw brokenOff('The tail has ended');
}

function cellsOf({
  at,
  user,
  bench,
  tool,
  outcome,
  durationMs,
  arguments: args,
}: Entry): (string | number | null)[] {
  return [at, user, bench, tool, outcome, durationMs, JSON.stringify(args)];
}

function brokenOff(what: string): BenchgateError {
  return new BenchgateError('unavailable', `${what}: the gateway went away, or your access did.`);
}
