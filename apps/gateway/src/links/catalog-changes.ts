import { isDeepStrictEqual } from 'node:util';
import type { BenchCatalog } from '#contracts/catalog';

type Changes = Record<string, { from: unknown; to: unknown }>;

/** What differs between two catalogues that bears on who may do what to which hardware. */
export function catalogChanges(before: BenchCatalog, after: BenchCatalog): Changes {
  const changes: Changes = {};
  const compare = (key: string, from: unknown, to: unknown): void => {
    if (!isDeepStrictEqual(from, to)) changes[key] = { from, to };
  };
  compare('labels', before.labels, after.labels);
  compare('safeState', before.safeState, after.safeState);
  for (const name of new Set([...before.devices, ...after.devices].map((device) => device.name))) {
    const [from, to] = [before, after].map(({ devices }) => devices.find((device) => device.name === name));
    for (const key of ['kind', 'serial', 'deny', 'permissions', 'safeState', 'version'] as const)
      compare(`${name} ${key}`, from?.[key], to?.[key]);
    // Tools come and go as an app registers them, so only a risk that is new or differs is news.
    const risks = new Map(from?.tools.map((tool) => [tool.name, tool.risk]));
    for (const tool of to?.tools ?? []) compare(`${name}/${tool.name} risk`, risks.get(tool.name), tool.risk);
  }
  return changes;
}
