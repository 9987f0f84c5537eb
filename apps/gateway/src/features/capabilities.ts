import { Injectable } from '@nestjs/common';
import { z } from 'zod';
import { instrumentSchema, instrumentToolSchema } from '#contracts/instruments';
import { DEVICE_STATES, RISKS } from '#contracts/tools';
import { Catalog, type PlacedDevice } from '../catalog/catalog.js';
import { TargetResolver } from '../catalog/target-resolver.js';
import type { Caller } from '../identity/caller.js';
import { Holds } from '../reservations/holds.js';
import { declarations } from '../scripts/declarations.js';
import { scriptTools } from '../scripts/script-tools.js';
import { operation, type Feature } from './operation.js';

const anySchema = z.record(z.string(), z.unknown());

const deviceSchema = z.object({
  name: z.string(),
  kind: z.string(),
  serial: z.string(),
  state: z.enum(DEVICE_STATES),
  page: z.string().optional().describe('The hash of its own page for the dashboard.'),
  scripts: z.boolean().describe('Whether your scripts may call it.'),
  detail: z.string().optional(),
  instrument: instrumentSchema.optional(),
  tools: z.array(
    instrumentToolSchema.pick({ switches: true, reading: true }).extend({
      name: z.string(),
      bareName: z.string().describe("The device's own name for it."),
      description: z.string(),
      risk: z.enum(RISKS),
      dangerousWhen: z.string().optional().describe('For a write that is dangerous at times.'),
      unlisted: z.boolean().optional().describe('It is not in the tool list. execute_command calls it.'),
      sweeps: z.string().optional().describe('The argument that start_sweep can move.'),
      rampSchema: anySchema
        .optional()
        .describe('If it ramps by itself: the arguments of that, with the unit of `sweep_rate`.'),
      inputSchema: anySchema,
      outputSchema: anySchema.optional(),
    }),
  ),
});

@Injectable()
export class Capabilities implements Feature {
  readonly operations = [
    operation({
      name: 'get_capabilities',
      description:
        'Show a bench\'s notes on wiring, and the tools that you may call on its devices with their arguments. With "format": "typescript", as the declarations for run_javascript.',
      permission: 'user',
      route: 'GET /capabilities',
      tool: true,
      basic: true,
      input: z
        .strictObject({
          bench: z
            .string()
            .optional()
            .describe('A whole bench. Default: the one that you hold, or the only one.'),
          instrument_id: z
            .string()
            .optional()
            .describe('Or one device: "bench/device", or its name if no other has that.'),
          format: z.enum(['json', 'typescript']).default('json'),
        })
        .refine(
          ({ bench, instrument_id }) => bench === undefined || instrument_id === undefined,
          'Give "bench" or "instrument_id", not both',
        ),
      output: z.object({
        bench: z.string(),
        notes: z.string().optional(),
        devices: z.array(deviceSchema).optional(),
        typescript: z.string().optional(),
      }),
      run: (caller, { bench: where, instrument_id, format }) => {
        const devices: [PlacedDevice, ...PlacedDevice[]] =
          instrument_id === undefined
            ? this.resolver.devicesMeant(caller, where, (bench) => this.holds.isChosen(caller, bench))
            : [this.resolver.deviceNamed(caller, instrument_id)];
        const { name: bench, notes } = devices[0].bench;
        const about = { bench, notes: notes || undefined };
        if (format === 'json')
          return { ...about, devices: devices.map((device) => this.describe(caller, device)) };
        const steps = devices.flatMap((device) => this.catalog.scriptTargets(caller, device));
        return { ...about, typescript: declarations(steps, scriptTools(devices, steps)) };
      },
    }),
  ];

  constructor(
    private readonly catalog: Catalog,
    private readonly resolver: TargetResolver,
    private readonly holds: Holds,
  ) {}

  private describe(caller: Caller, placed: PlacedDevice): z.input<typeof deviceSchema> {
    const tools = this.catalog.allowedTargets(caller, placed).map(({ name, tool }) => ({
      ...tool,
      name,
      bareName: tool.name,
      sweeps: tool.sweep?.argument,
      rampSchema: tool.sweep?.ramp?.inputSchema,
      dangerousWhen: tool.dangerousAtTimes || undefined,
    }));
    return {
      ...placed.device,
      detail: placed.device.detail || undefined,
      scripts: this.catalog.mayScript(caller, placed),
      tools: tools.toArray(),
    };
  }
}
