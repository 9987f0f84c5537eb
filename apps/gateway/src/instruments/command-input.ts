import { z } from 'zod';
import { BenchgateError } from '#contracts/errors';
import type { PlacedDevice, Target } from '../catalog/catalog.js';

export const instrumentIdSchema = z
  .string()
  .describe('"bench/device", or the device\'s name if no other has it.');

export const parametersSchema = z
  .record(z.string(), z.unknown())
  .nullish()
  .transform((parameters) => parameters ?? {})
  .describe('Its arguments. Text such as "5.0" or "500 mV" is read by the parameter\'s type.');

export const commandInput = z.strictObject({
  instrument_id: instrumentIdSchema,
  command_name: z.string().max(200).describe('As get_capabilities or search_commands shows it.'),
  parameters: parametersSchema,
});

/** By the device's own name for a tool, or the one that clients see. */
export function findCommand({ targets }: PlacedDevice, name: string): Target | undefined {
  const wanted = name.trim().toLowerCase();
  return (
    targets.get(wanted) ??
    targets.values().find(({ tool }) => tool.name === name) ??
    targets.values().find(({ tool }) => tool.name.toLowerCase() === wanted)
  );
}

export function noSuchCommand({ bench, device }: PlacedDevice, name: string): BenchgateError {
  return new BenchgateError(
    'not_found',
    `${bench.name}/${device.name} has no ${JSON.stringify(name)}. search_commands finds what it has. ${device.detail}`.trim(),
  );
}
