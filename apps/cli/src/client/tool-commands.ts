import { setTimeout as sleep } from 'node:timers/promises';
import type { Command } from 'commander';
import { BenchgateError, messageOf, toErrorCode } from '#contracts/errors';
import { assertExactNumbers, isJsonObject, type JsonObject } from '#contracts/json';
import { api, isPassing } from './api.js';
import { clientCommand, segment } from './client-command.js';
import { table, tell } from './output.js';

const PATIENCE_MS = 120_000;

interface Tool {
  name: string;
  description: string;
  annotations: { readOnlyHint: boolean; destructiveHint: boolean };
}

interface Job {
  state: string;
  result?: unknown;
  error?: { code: string; message: string };
}

export function addToolCommands(program: Command): void {
  clientCommand(program, {
    usage: 'call <tool> [json]',
    summary: 'call a tool and print its result',
    flags: { '--bench <bench>': 'the bench, or bench/device; the same as "bench" in the arguments' },
    run: async ([tool, json = '{}'], flags: { bench?: string }) => {
      const args = parseArguments(json);
      if (flags.bench !== undefined && (args.bench ?? flags.bench) !== flags.bench) {
        throw new BenchgateError('invalid_arguments', '--bench and the arguments name different benches.');
      }
      return callTool(String(tool), { ...args, ...flags });
    },
    show: (result) => JSON.stringify(result, null, 2),
  });

  clientCommand(program, {
    usage: 'tools',
    summary: 'list the tools that you may call',
    run: async () => (await api<{ tools: Tool[] }>('GET', '/tools')).tools,
    show: (tools) =>
      table(
        ['TOOL', 'RISK', 'DESCRIPTION'],
        tools.map((tool) => [tool.name, riskOf(tool), tool.description]),
      ),
  });
}

/** Resolves with the result, even if the call becomes a job. */
export async function callTool(tool: string, args: object, token?: string): Promise<unknown> {
  const { result, jobId, notice } = await api<{ result?: unknown; jobId?: string; notice?: string }>(
    'POST',
    `/tools/${segment(tool)}`,
    args,
    { token },
  );
  if (notice) tell(notice);
  return jobId ? resultOfJob(jobId, token) : result;
}

/** Whatever goes wrong with the asking, the job has run or is running, and must not look safe to repeat. */
async function resultOfJob(id: string, token?: string): Promise<unknown> {
  console.error(`Still running, as job ${id}.`);
  let heardAt = Date.now();
  for (;;) {
    const job = await api<Job>('GET', `/jobs/${id}`, { wait_seconds: 40 }, { token }).catch(
      async (error: unknown) => {
        if (isPassing(error) && Date.now() - heardAt < PATIENCE_MS) return sleep(500, undefined);
        throw new BenchgateError(
          'outcome_unknown',
          `Job ${id} may still be running, so do not repeat the call: ask get_job later. Following it failed with: ${messageOf(error)}`,
        );
      },
    );
    if (job?.error) throw new BenchgateError(toErrorCode(job.error.code), job.error.message);
    if (job?.state === 'done') return job.result;
    if (job) heardAt = Date.now();
  }
}

function riskOf({ annotations }: Tool): string {
  if (annotations.destructiveHint) return 'dangerous';
  return annotations.readOnlyHint ? 'read-only' : 'write';
}

function parseArguments(json: string): JsonObject {
  try {
    const args: unknown = JSON.parse(json);
    assertExactNumbers(json);
    if (isJsonObject(args)) return args;
    throw new Error('that is not an object');
  } catch (error) {
    throw new BenchgateError(
      'invalid_json',
      `Give the arguments as one quoted JSON object, such as '{"enabled":true}' (${messageOf(error)}).`,
    );
  }
}
