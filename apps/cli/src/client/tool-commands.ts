import type { Command } from 'commander';
import type { JobOutput } from '#contracts/call-output';
import { BenchgateError, messageOf } from '#contracts/errors';
import { assertExactNumbers, isJsonObject, type JsonObject } from '#contracts/json';
import { api } from './api.js';
import { clientCommand, segment } from './client-command.js';
import { followJob, resultOf } from './follow-job.js';
import { table, tell } from './output.js';

interface Tool {
  name: string;
  description: string;
  annotations: { readOnlyHint: boolean; destructiveHint: boolean };
}

export interface Answer extends JobOutput {
  result?: unknown;
  jobId?: string;
  notice?: string;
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
  const answer = await startCall(tool, args, token);
  if (answer.jobId) tell(`Still running, as job ${answer.jobId}.`);
  const ending = answer.jobId ? await followJob(answer.jobId, { token }) : answer;
  tellOutput(ending);
  return resultOf(ending);
}

export async function startCall(tool: string, args: object, token?: string): Promise<Answer> {
  const answer = await api<Answer>('POST', `/tools/${segment(tool)}`, args, { token });
  if (answer.notice) tell(answer.notice);
  return answer;
}

export function tellOutput({ logs, records }: JobOutput): void {
  if (logs !== undefined) tell(logs);
  if (records) tell(`Records: benchgate artifact download ${records.artifact_id} --format csv`);
}

function riskOf({ annotations }: Tool): string {
  if (annotations.destructiveHint) return 'dangerous';
  return annotations.readOnlyHint ? 'read-only' : 'write';
}

export function parseArguments(json: string): JsonObject {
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
