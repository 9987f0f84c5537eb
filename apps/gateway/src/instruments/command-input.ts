import { z } from 'zod';
import { BenchgateError } from '#contracts/errors';
import type { ToolDescriptor } from '#contracts/tools';
import { findCommand } from '#rules/find-command';
import { publicToolName } from '#rules/tool-names';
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

export function targetOf(
  { device, targets }: PlacedDevice,
  tool: ToolDescriptor | undefined,
): Target | undefined {
  return tool && targets.get(publicToolName(device.kind, tool.name));
}

export function findTarget(placed: PlacedDevice, name: string): Target | undefined {
  return targetOf(placed, findCommand(placed.device, name));
}

export function noSuchCommand({ bench, device }: PlacedDevice, name: string): BenchgateError {
  return new BenchgateError(
    'not_found',
    `${bench.name}/${device.name} has no ${JSON.stringify(name)}. search_commands finds what it has. ${device.detail}`.trim(),
  );
}
