import { existsSync } from 'node:fs';
import { realpath } from 'node:fs/promises';
import { join, resolve, sep } from 'node:path';
import { z } from 'zod';
import { toolStepsSchema, type ToolStep } from '#contracts/safe-state';
import type { DeviceDescriptor } from '#contracts/tools';
import { type DeclaredTools, readDeclaredTools } from './declared-tools.js';
import { JsoncFile } from './jsonc-file.js';

/** A checked package. Its paths are absolute. */
export interface AppPackage {
  folder: string;
  kind: string;
  main: string;
  simulation?: string;
  permissions: DeviceDescriptor['permissions'];
  /** Undefined if the manifest grants no MCP permission. */
  declared?: DeclaredTools;
  safeState?: ToolStep[];
}

// The vendor's other keys are allowed, and ignored.
const manifestFile = z.object({
  name: z
    .string()
    .transform(
      (name) =>
        name
          .toLowerCase()
          .match(/[a-z0-9]+/g)
          ?.join('_') ?? '',
    )
    .refine(
      (kind) => /^[a-z].{0,63}$/.test(kind),
      'must start with a letter, and have at most 64 characters',
    ),
  main: z.string().default('main.js'),
  simulation: z.string().optional(),
  safeState: toolStepsSchema.optional(),
  mcp: z.object({ descriptor: z.string().default('mcp.json') }).prefault({}),
  permissions: z
    .object({
      mcp: z
        .object({ bindings: z.boolean().default(false), script: z.boolean().default(false) })
        .prefault({}),
    })
    .prefault({}),
});

/** Throws `invalid_config`, naming the file, the line and the cause. Runs none of the package's code. */
export async function readAppPackage(path: string): Promise<AppPackage> {
  const file = await JsoncFile.read(resolve(path, 'frontpanel-app.json'));
  const manifest = file.parse(manifestFile);
  const folder = await realpath(path);

  const locate = (key: string[], name: string) => {
    const found = resolve(folder, name);
    if (!found.startsWith(join(folder, sep))) throw file.errorAt(key, `"${name}" is outside the package`);
    if (!existsSync(found)) throw file.errorAt(key, `the package has no file "${name}"`);
    return found;
  };

  const permissions = manifest.permissions.mcp;
  const hasTools = permissions.bindings || permissions.script;
  return {
    folder,
    kind: manifest.name,
    main: locate(['main'], manifest.main),
    simulation: manifest.simulation && locate(['simulation'], manifest.simulation),
    permissions,
    safeState: manifest.safeState,
    declared: hasTools
      ? await readDeclaredTools(locate(['mcp', 'descriptor'], manifest.mcp.descriptor))
      : undefined,
  };
}
