import { z } from 'zod';
import { LIMITS } from './limits.js';
import { labelsSchema, nameSchema } from './names.js';
import { DEVICE_STATES, RISKS, type DeviceDescriptor } from './tools.js';

const jsonSchema = z.record(z.string(), z.unknown());

const deviceSchema: z.ZodType<DeviceDescriptor> = z.object({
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
});

/** What a bench publishes, with its bench.yaml already applied. */
export const catalogSchema = z.object({
  labels: labelsSchema,
  notes: z.string(),
  devices: z.array(deviceSchema).max(LIMITS.devicesPerBench),
});

export type BenchCatalog = z.infer<typeof catalogSchema>;
