import { BenchgateError } from '#contracts/errors';

/** Whether a bench has every wanted label. Case does not matter, so "B12" cannot slip past a rule for "b12". */
export function hasLabels(labels: Record<string, string>, wanted: Record<string, string>): boolean {
  const same = (a: string, b: string): boolean => a.trim().toLowerCase() === b.trim().toLowerCase();
  return Object.entries(wanted).every(([key, value]) =>
    Object.entries(labels).some((label) => same(label[0], key) && same(label[1], value)),
  );
}

/** From items such as `room=b12`. */
export function parseLabels(items: string[]): Record<string, string> {
  const all = new Map<string, string>();
  for (const item of items) {
    const [, key, value = ''] = /^([^=]+?) *= *(.*)$/.exec(item) ?? [];
    if (!key || all.has(key))
      throw new BenchgateError('invalid_arguments', 'Write labels as key=value, each key once.');
    all.set(key, value);
  }
  return Object.fromEntries(all);
}
