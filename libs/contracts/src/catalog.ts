import { z } from 'zod';
import { LIMITS } from './limits.js';
import { labelsSchema, nameSchema, patternsSchema } from './names.js';
import { safeStepsSchema, toolStepsSchema } from './safe-state.js';
import { DEVICE_STATES, RISKS, type DeviceDescriptor } from './tools.js';

const jsonSchema = z.record(z.string(), z.unknown());

/** A device with bench.yaml's risks applied. */
export interface PublishedDevice extends DeviceDescriptor {
  /** What bench.yaml takes away. */
  deny: string[];
}

const deviceSchema: z.ZodType<PublishedDevice> = z.object({
  deny: patternsSchema,
  name: nameSchema,
  kind: z.string(),
  serial: z.string(),
  simulated: z.boolean(),
  state: z.enum(DEVICE_STATES),
  detail: z.string(),
  permissions: z.object({ bindings: z.boolean(), script: z.boolean() }),
  tools: z
    .array(
      z.object({
        name: z.string(),
        description: z.string(),
        inputSchema: jsonSchema,
        outputSchema: jsonSchema.optional(),
        risk: z.enum(RISKS),
        timeoutMs: z.number().positive().max(LIMITS.maxToolTimeoutMs),
      }),
    )
    .max(LIMITS.toolsPerDevice),
  safeState: toolStepsSchema.optional(),
});

export const catalogSchema = z.object({
  labels: labelsSchema,
  notes: z.string(),
  safeState: safeStepsSchema,
  devices: z.array(deviceSchema).max(LIMITS.devicesPerBench),
});

export type BenchCatalog = z.infer<typeof catalogSchema>;

/** What an admin has taken away, by device name. */
export const overridesSchema = z
  .record(z.string(), patternsSchema)
  .transform((devices) => new Map(Object.entries(devices)));

export type Overrides = z.output<typeof overridesSchema>;
