import type { Command } from 'commander';
import { BenchgateError, messageOf } from '#contracts/errors';
import { isJsonObject, type JsonObject } from '#contracts/json';
import { api } from './api.js';
import { clientCommand, segment } from './client-command.js';
import { table } from './output.js';

interface Tool {
  name: string;
  description: string;
  annotations: { readOnlyHint: boolean; destructiveHint: boolean };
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
      return (await api<{ result: unknown }>('POST', `/tools/${segment(tool)}`, { ...args, ...flags }))
        .result;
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

function riskOf({ annotations }: Tool): string {
  if (annotations.destructiveHint) return 'dangerous';
  return annotations.readOnlyHint ? 'read-only' : 'write';
}

function parseArguments(json: string): JsonObject {
  try {
    const args: unknown = JSON.parse(json);
    if (isJsonObject(args)) return args;
    throw new Error('that is not an object');
  } catch (error) {
    throw new BenchgateError(
      'invalid_json',
      `Give the arguments as one quoted JSON object, such as '{"enabled":true}' (${messageOf(error)}).`,
    );
  }
}
