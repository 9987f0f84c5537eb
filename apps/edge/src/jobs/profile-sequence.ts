import { BenchgateError, messageOf, toBenchgateError } from '#contracts/errors';
import type { InstrumentRun } from '#contracts/instruments';
import { isJsonObject, propertiesOf, type JsonObject } from '#contracts/json';
import type { ToolDescriptor } from '#contracts/tools';
import { assertValidArguments } from '#rules/schemas';
import { typedArguments } from '#rules/typed-arguments';
import type { JobSort } from './running-job.js';

const PLACEHOLDER = /\{(\w+)\}/g;

/** The steps that a profile lists under one name. After a failure, the instrument's safe state follows. */
export const PROFILE_SEQUENCE: JobSort<InstrumentRun> = {
  noun: 'sequence',
  async work(running, { device: name, serial, tool, args }) {
    const { job, parts, log } = running;
    const device = parts.bench.device(name);
    const { sequence, inputSchema } = device.tool(tool);
    if (!sequence)
      throw new BenchgateError('device_changed', `${tool} is no longer a sequence. Nothing was run.`);
    assertValidArguments(inputSchema, args);
    const values = new Map(
      Object.entries(propertiesOf(inputSchema)).map(([key, property]) => [
        key,
        args[key] ?? (isJsonObject(property) ? property.default : undefined),
      ]),
    );
    const captured = new Set(sequence.steps.map(({ capture }) => capture));
    // All that can be checked now is, so that no step is refused half way.
    for (const step of sequence.steps) {
      const used = Object.values(step.args).flatMap((text) => [...text.matchAll(PLACEHOLDER)]);
      if (!used.some(([, key]) => captured.has(key))) argumentsOf(device.tool(step.tool), step.args, values);
    }
    const captures: Record<string, JsonObject> = {};
    try {
      for (const [index, step] of sequence.steps.entries()) {
        const given = argumentsOf(device.tool(step.tool), step.args, values);
        const result = await running.call({ device: name, serial, tool: step.tool }, given);
        if (step.capture !== undefined) values.set(step.capture, (captures[step.capture] = result).value);
        job.onProgress?.({ progress: index + 1, total: sequence.steps.length });
      }
    } catch (error) {
      if (device.lockedBy !== job.id) throw error;
      for (const step of device.descriptor.safeState ?? [])
        await parts.own.make(device, step, `safe state: sequence ${job.id} failed`).then(
          () => log.add(`To leave ${name} safe, ${step.tool} was called.`),
          (failure: unknown) =>
            log.add(`error: ${step.tool} did not make ${name} safe. ${messageOf(failure)}`),
        );
      // Most codes promise that nothing ran.
      throw running.steps.made > 1 ? new BenchgateError('interrupted', toBenchgateError(error).text) : error;
    }
    const result = sequence.returns === undefined ? undefined : captures[sequence.returns];
    return JSON.stringify({ status: 'completed', steps_executed: sequence.steps.length, result, captures });
  },
};

function argumentsOf(
  { name, inputSchema }: ToolDescriptor,
  texts: Record<string, string>,
  values: Map<string, unknown>,
): JsonObject {
  const fill = (_: string, key: string): string => {
    const value = values.get(key);
    if (typeof value === 'string' || typeof value === 'number' || typeof value === 'boolean')
      return String(value);
    throw new Error(`"${key}" is no single value.`);
  };
  try {
    const filled = Object.entries(texts).map(
      ([key, text]) => [key, text.replace(PLACEHOLDER, fill)] as const,
    );
    const args = typedArguments(inputSchema, Object.fromEntries(filled));
    assertValidArguments(inputSchema, args);
    return args;
  } catch (error) {
    throw new BenchgateError('invalid_arguments', `The step ${name} cannot be run: ${messageOf(error)}`);
  }
}
