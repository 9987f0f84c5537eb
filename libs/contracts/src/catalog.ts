import { z } from 'zod';
import { sha256Schema } from './artifacts.js';
import { instrumentSchema, instrumentToolSchema } from './instruments.js';
import { LIMITS } from './limits.js';
import { labelsSchema, nameSchema, patternsSchema } from './names.js';
import { safeStepsSchema, toolStepsSchema } from './safe-state.js';
import { DEVICE_STATES, RISKS, type DeviceDescriptor } from './tools.js';

const jsonSchema = z.record(z.string(), z.unknown());

/** A deployed package by its hash, or null for the app that bench.yaml names. */
const packageSchema = sha256Schema.nullable();

export const deploymentStatusSchema = z.object({
  running: packageSchema,
  /** What ran before that. */
  previous: packageSchema.optional(),
  /** The last deployment that the edge has finished with, and why it failed if it did. */
  lastId: z.string().optional(),
  failure: z.string().optional(),
});

export type DeploymentStatus = z.output<typeof deploymentStatusSchema>;

/** What an admin wants each device to run, by device name. */
export const deploymentsSchema = z
  .record(z.string(), z.object({ id: z.string(), sha256: packageSchema, by: z.string() }))
  .transform((devices) => new Map(Object.entries(devices)));

export type Deployment = z.input<typeof deploymentsSchema>[string];

/** A device with bench.yaml's risks applied. */
export interface PublishedDevice extends DeviceDescriptor {
  /** What bench.yaml takes away. */
  deny: string[];
  /** Present if bench.yaml allows deployment. */
  deployment?: DeploymentStatus;
}

export const toolsSchema = z
  .array(
    instrumentToolSchema.extend({
      name: z.string(),
      description: z.string(),
      inputSchema: jsonSchema,
      outputSchema: jsonSchema.optional(),
      risk: z.enum(RISKS),
      timeoutMs: z.number().positive().max(LIMITS.maxToolTimeoutMs),
      dangerousAtTimes: z.union([z.string(), z.literal(false)]).optional(),
      unlisted: z.boolean().optional(),
    }),
  )
  .max(LIMITS.toolsPerDevice);

const deviceSchema: z.ZodType<PublishedDevice> = z.object({
  deny: patternsSchema,
  name: nameSchema,
  kind: z.string(),
  serial: z.string(),
  simulated: z.boolean(),
  state: z.enum(DEVICE_STATES),
  detail: z.string(),
  permissions: z.object({ bindings: z.boolean(), script: z.boolean() }),
  tools: toolsSchema,
  safeState: toolStepsSchema.optional(),
  version: z.string().optional(),
  page: sha256Schema.optional(),
  takesBitstream: z.boolean().optional(),
  instrument: instrumentSchema.optional(),
  deployment: deploymentStatusSchema.optional(),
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
