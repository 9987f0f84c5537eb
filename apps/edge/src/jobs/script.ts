import { BenchgateError, toBenchgateError } from '#contracts/errors';
import { isJsonObject, type JsonObject, type JsonText } from '#contracts/json';
import { LIMITS } from '#contracts/limits';
import type { ScriptRun, ScriptTool } from '#contracts/script-run';
import { artifactArguments } from '#rules/artifact-arguments';
import { nestsTooDeeply } from '#rules/nesting';
import { FatalError } from '#sandbox/running-script';
import type { Sandboxes } from '#sandbox/sandboxes';
import type { Bench } from '../devices/bench.js';
import { FATAL, type JobSort, type RunningJob } from './running-job.js';

export function scriptsIn(sandboxes: Sandboxes): JobSort<ScriptRun> {
  return {
    noun: 'script',
    work: (running, run) =>
      sandboxes.run(run, {
        signal: running.signal,
        call: (tool, args) => call(running, run, tool, args),
        log: (line) => running.log.add(line),
        progress: (progress) => running.job.onProgress?.(progress),
        record: (row) => running.record(row),
      }),
  };
}

async function call(
  { steps, parts }: RunningJob,
  run: ScriptRun,
  tool: ScriptTool,
  args: unknown,
): Promise<JsonText> {
  if (nestsTooDeeply(args))
    throw new BenchgateError(
      'invalid_arguments',
      `The arguments nest deeper than ${LIMITS.nestingDepth} levels.`,
    );
  try {
    return await steps.call(tool, args, (given) => accept(parts.bench, run, tool, given));
  } catch (thrown) {
    const { code, message, text } = toBenchgateError(thrown);
    if (!FATAL.includes(code)) throw thrown;
    steps.interrupt();
    // Most of these codes promise that nothing ran.
    throw steps.made > 1 ? new FatalError('interrupted', text) : new FatalError(code, message);
  }
}

/** What the gateway checks for a direct call. */
function accept(bench: Bench, run: ScriptRun, { device, tool }: ScriptTool, given: unknown): JsonObject {
  if (!isJsonObject(given))
    throw new BenchgateError('invalid_arguments', 'A tool takes one object, such as { enabled: true }.');
  const { bench: where = bench.name, ...args } = given;
  if (where !== bench.name && where !== `${bench.name}/${device}`)
    throw new BenchgateError(
      'invalid_arguments',
      `This call goes to ${bench.name}/${device}, so leave "bench" out.`,
    );
  const named = artifactArguments(bench.device(device).tool(tool).inputSchema, args);
  if (named.every((sha256) => run.artifacts.includes(sha256))) return args;
  throw new BenchgateError(
    'not_found',
    'A script can pass on only those of your artifacts whose sha256 is written in its source or its arguments.',
  );
}
