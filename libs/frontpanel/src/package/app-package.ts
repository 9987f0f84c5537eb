import { existsSync, statSync } from 'node:fs';
import { realpath, stat } from 'node:fs/promises';
import { join, relative, resolve, sep } from 'node:path';
import { z } from 'zod';
import { BenchgateError, messageOf } from '#contracts/errors';
import { toolStepsSchema, type ToolStep } from '#contracts/safe-state';
import type { DeviceDescriptor } from '#contracts/tools';
import { kindFromName } from './app-kind.js';
import { BROWSER_BUNDLE_ADVICE, hasOnlyBrowserBundle } from './browser-bundle.js';
import { type DeclaredTools, readDeclaredTools } from './declared-tools.js';
import { JsoncFile } from './jsonc-file.js';
import { unpackedFolderOf } from './package-cache.js';
import { MANIFEST_NAME } from './package-contents.js';
import { readPage } from './read-page.js';

/** A checked package. Its paths are absolute. */
export interface AppPackage {
  folder: string;
  kind: string;
  version?: string;
  main: string;
  simulation?: string;
  toolFile?: string;
  /** HTML, with its scripts and styles in it. */
  page?: string;
  permissions: DeviceDescriptor['permissions'];
  /** Undefined if the manifest grants no MCP permission. */
  declared?: DeclaredTools;
  safeState?: ToolStep[];
}

// The vendor's other keys are allowed, and ignored.
const manifestFile = z.object({
  name: kindFromName,
  version: z.string().max(100).nullish(),
  main: z.string().optional(),
  simulation: z.string().optional(),
  page: z.string().optional(),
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

/**
 * Reads a folder or an .fpp. Throws `invalid_config`, naming the file, the line and the cause. Runs none of the
 * package's code.
 */
export async function readAppPackage(path: string): Promise<AppPackage> {
  const source = resolve(path);
  const folder = await folderOf(source);
  // People know the path that they gave, and not the cache's.
  const read = (found: string) => JsoncFile.read(found, join(source, relative(folder, found)));
  const file = await read(join(folder, MANIFEST_NAME));
  const manifest = file.parse(manifestFile);
  if (manifest.main === undefined && (await hasOnlyBrowserBundle(folder)))
    throw file.errorAt([], BROWSER_BUNDLE_ADVICE);

  const locate = (key: string[], name: string) => {
    const found = resolve(folder, name.replaceAll('\\', '/'));
    if (!found.startsWith(join(folder, sep))) throw file.errorAt(key, `"${name}" is outside the package`);
    if (!existsSync(found) || !statSync(found).isFile())
      throw file.errorAt(key, `the package has no file "${name}"`);
    return found;
  };

  const permissions = manifest.permissions.mcp;
  const hasTools = permissions.bindings || permissions.script;
  const main = locate(['main'], manifest.main ?? 'main.js');
  const toolFile = hasTools ? locate(['mcp', 'descriptor'], manifest.mcp.descriptor) : undefined;
  return {
    folder,
    kind: manifest.name,
    version: manifest.version ?? undefined,
    main,
    simulation: manifest.simulation && locate(['simulation'], manifest.simulation),
    toolFile,
    page: manifest.page && (await readPage(manifest.page, (name) => locate(['page'], name))),
    permissions,
    safeState: manifest.safeState,
    declared: toolFile === undefined ? undefined : readDeclaredTools(await read(toolFile)),
  };
}

async function folderOf(source: string): Promise<string> {
  const found = await stat(source).catch((error: unknown) => {
    throw new BenchgateError('invalid_config', `Cannot read the app ${source}: ${messageOf(error)}`);
  });
  return realpath(found.isFile() ? await unpackedFolderOf(source) : source);
}
