import { join } from 'node:path';
import { z } from 'zod';
import { toolsSchema } from '#contracts/catalog';
import type { ToolDescriptor } from '#contracts/tools';
import { DeviceMemory } from '#device/device-memory';
import type { RelayConfig } from '../relay-config.js';
import type { KnownNames } from './name-owners.js';

const rememberedSchema = z.object({
  tools: toolsSchema,
  names: z.object({
    apps: z.array(
      z.object({ likeness: z.array(z.tuple([z.string(), z.string()])), names: z.array(z.string()) }),
    ),
    rivals: z.array(z.tuple([z.string(), z.array(z.string())])),
  }),
});

/** A server's last known tools. */
export function toolMemory(
  folder: string,
  { server, appWith }: RelayConfig,
  log: (line: string) => void,
): DeviceMemory<{ tools: ToolDescriptor[]; names: KnownNames }> {
  const address = 'url' in server ? server.url : [server.command, server.args];
  return new DeviceMemory(join(folder, 'relayed-tools.json'), [address, appWith], rememberedSchema, log);
}
