import { existsSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { z } from 'zod';
import { LIMITS } from '#contracts/limits';
import { labelsSchema, nameSchema, patternsSchema } from '#contracts/names';
import { packagePath } from '#contracts/package-path';
import { safeStepsSchema, toolStepsSchema } from '#contracts/safe-state';
import { RISKS } from '#contracts/tools';
import { relaySchema } from '#relay/relay-config';
import { readYamlFile } from '#rules/yaml-file';

const BUILT_IN_APP = 'frontpanel';
const BUILT_IN_FOLDER = packagePath('examples/apps', BUILT_IN_APP);
const APP_KEYS = ['serial', 'simulate', 'simulationLog', 'allowDeploy', 'memoryMb'] as const;

/** A key with nothing after it, as when every line below it is commented out, counts as absent. */
const orElse = <T extends z.ZodType>(schema: T, absent: z.output<T>): z.ZodType<z.output<T>> =>
  schema.nullish().transform((value) => value ?? absent);

function benchSchema(folder: string) {
  const path = z
    .string()
    .min(1)
    .transform((relative) => resolve(folder, relative.replaceAll('\\', '/')));

  const app = z
    .string()
    .refine(
      (name) => name.toLowerCase() !== BUILT_IN_APP || !existsSync(join(folder, name, 'frontpanel-app.json')),
      `this is the built-in app's name, and also a folder's; put "./" before it for the folder`,
    )
    .transform((name) => (name.toLowerCase() === BUILT_IN_APP ? BUILT_IN_FOLDER : name))
    .pipe(path);

  const device = z
    .strictObject({
      name: nameSchema,
      app: app.optional(),
      mcp: relaySchema(path).optional(),
      allowDeploy: z.boolean().default(false),
      memoryMb: z.int().min(128).optional(),
      serial: z.string().trim().min(1).optional(),
      simulate: z.boolean().default(false),
      simulationLog: path.optional(),
      safeState: orElse(toolStepsSchema.optional(), undefined),
      deny: orElse(patternsSchema, []),
      risk: orElse(z.record(z.string().trim(), z.string().toLowerCase().pipe(z.enum(RISKS))), {}),
    })
    .superRefine((entry, context) => {
      const refuse = (message: string, ...where: string[]): void =>
        context.addIssue({ code: 'custom', path: where, message });
      if ((entry.app === undefined) === (entry.mcp === undefined)) refuse('give either "app" or "mcp"');
      else if (entry.app === undefined)
        for (const key of APP_KEYS.filter((candidate) => entry[candidate]))
          refuse('this goes with "app", not with "mcp"', key);
      else if (!entry.simulate && entry.serial === undefined)
        refuse('give the board\'s "serial", or "simulate: true"');
    });

  return z
    .strictObject({
      name: nameSchema,
      labels: orElse(labelsSchema, {}),
      notes: orElse(z.string().max(10_000), ''),
      safeState: orElse(safeStepsSchema, []),
      devices: orElse(z.array(device).max(LIMITS.devicesPerBench), []),
    })
    .superRefine(({ devices, safeState }, context) => {
      safeState.forEach((step, index) => {
        if ('device' in step && !devices.some(({ name }) => name === step.device))
          context.addIssue({
            code: 'custom',
            path: ['safeState', index, 'device'],
            message: `there is no device "${step.device}"`,
          });
      });
      for (const key of ['name', 'serial'] as const) {
        const values = devices.map((entry) => entry[key]);
        values.forEach((value, index) => {
          if (value === undefined || values.indexOf(value) === index) return;
          context.addIssue({
            code: 'custom',
            path: ['devices', index, key],
            message: `two devices have "${value}"`,
          });
        });
      }
    });
}

export type BenchConfig = z.output<ReturnType<typeof benchSchema>>;
export type DeviceConfig = BenchConfig['devices'][number];

export function readBenchFile(path: string): Promise<BenchConfig> {
  return readYamlFile(path, benchSchema(dirname(resolve(path))));
}
