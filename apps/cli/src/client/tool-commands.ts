import type { Command } from 'commander';
import { BenchgateError, messageOf, toErrorCode } from '#contracts/errors';
import { assertExactNumbers, isJsonObject, type JsonObject } from '#contracts/json';
import { api } from './api.js';
import { clientCommand, segment } from './client-command.js';
import { table } from './output.js';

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
      const { result, jobId } = await api<{ result?: unknown; jobId?: string }>(
        'POST',
        `/tools/${segment(tool)}`,
        { ...args, ...flags },
      );
      return jobId ? resultOfJob(jobId) : result;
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

async function resultOfJob(id: string): Promise<unknown> {
  console.error(`Still running, as job ${id}.`);
  for (;;) {
    const { state, result, error } = await api<Job>('GET', `/jobs/${id}`, { wait_seconds: 40 });
    if (error) throw new BenchgateError(toErrorCode(error.code), error.message);
    if (state === 'done') return result;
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
