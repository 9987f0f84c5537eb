import type { Target } from '../catalog/catalog.js';

export type Versions = [Target, ...Target[]];

/**
 * Groups the devices' tools by name, and keeps whole kinds while they fit. The smallest come first, so that one
 * large profile does not crowd out the rest.
 */
export function withinBudget(targets: Target[], budget: number): Versions[] {
  const tools = [...Map.groupBy(targets, ({ name }) => name).values()] as Versions[];
  const kinds = [...Map.groupBy(tools, ([{ device }]) => device.kind)];
  let left = budget;
  return kinds
    .sort(([a, these], [b, those]) => these.length - those.length || (a < b ? -1 : 1))
    .flatMap(([, kind]) => ((left -= kind.length) >= 0 ? kind : []));
}
