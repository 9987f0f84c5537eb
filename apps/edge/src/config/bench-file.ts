import { existsSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { z } from 'zod';
import { LIMITS } from '#contracts/limits';
import { labelsSchema, nameSchema, patternsSchema } from '#contracts/names';
import { packagePath } from '#contracts/package-path';
import { safeStepsSchema, toolStepsSchema } from '#contracts/safe-state';
import { RISKS } from '#contracts/tools';
import { instrumentKeys } from '#instruments/device/instrument-config';
import { addressText, parseAddress } from '#instruments/transport/address';
import { relaySchema } from '#relay/relay-config';
import { readYamlFile } from '#rules/yaml-file';

const BUILT_IN_APP = 'frontpanel';
const BUILT_IN_FOLDER = packagePath('examples/apps', BUILT_IN_APP);
/** The keys that only some sorts of device have, with the keys that make a device one of those. */
const KEYS_OF_SORTS = {
  serial: ['app', 'address'],
  simulate: ['app', 'address'],
  simulationLog: ['app'],
  allowDeploy: ['app'],
  memoryMb: ['app'],
  profile: ['address'],
  limits: ['address'],
  allowRawScpi: ['address'],
} as const;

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
      ...instrumentKeys,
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
      const sorts = (['app', 'mcp', 'address'] as const).filter((key) => entry[key] !== undefined);
      const [sort = entry.simulate && entry.profile ? 'address' : undefined, another] = sorts;
      if (!sort || another)
        return refuse('give one of "app", "address" or "mcp", or else "profile" with "simulate: true"');
      for (const [key, owners] of Object.entries(KEYS_OF_SORTS))
        if (entry[key as keyof typeof KEYS_OF_SORTS] && !owners.some((owner) => owner === sort))
          refuse(`this goes with "${owners.join('" or "')}", not with "${sort}"`, key);
      if (entry.address !== undefined && entry.simulate)
        refuse('a simulated instrument has no "address"', 'address');
      if (sort === 'app' && !entry.simulate && entry.serial === undefined)
        refuse('give the board\'s "serial", or "simulate: true"');
    });

  return z
    .strictObject({
      name: nameSchema,
      labels: orElse(labelsSchema, {}),
      notes: orElse(z.string().max(10_000), ''),
      profiles: orElse(
        z.preprocess((paths) => [paths].flat(), z.array(path)),
        [],
      ),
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
      for (const key of ['name', 'serial', 'address'] as const) {
        const values = devices.map((entry) =>
          key === 'address' && entry.address ? addressText(parseAddress(entry.address)) : entry[key],
        );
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

export function isInstrument({ app, mcp }: DeviceConfig): boolean {
  return app === undefined && mcp === undefined;
}

export function readBenchFile(path: string): Promise<BenchConfig> {
  return readYamlFile(path, benchSchema(dirname(resolve(path))));
}
