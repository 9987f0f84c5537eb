import { hash } from 'node:crypto';
import { LRUCache } from 'lru-cache';
import { catalogSchema, type BenchCatalog } from '#contracts/catalog';
import type { ToolDescriptor } from '#contracts/tools';

const REMEMBERED_CHARACTERS = 16 * 2 ** 20;

const toolLists = new LRUCache<string, ToolDescriptor[]>({ max: 1000, maxSize: REMEMBERED_CHARACTERS });

/** Tools are most of a catalogue, and a large lab has many devices alike, so those share one list. */
export function parseCatalog(json: string): BenchCatalog {
  const catalog = catalogSchema.parse(JSON.parse(json));
  return {
    ...catalog,
    devices: catalog.devices.map((device) => ({ ...device, tools: shared(device.tools) })),
  };
}

function shared(tools: ToolDescriptor[]): ToolDescriptor[] {
  const json = JSON.stringify(tools);
  const key = hash('sha256', json);
  const known = toolLists.get(key);
  if (!known) toolLists.set(key, tools, { size: json.length });
  return known ?? tools;
}
