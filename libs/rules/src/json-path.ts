/** The part of a JSON value that a path such as `bins.3.level` or `bins[3].level` leads to. `setting` names it in an error. */
export function partOf(value: unknown, path: string, setting: string): unknown {
  return follow(
    value,
    path
      ? path
          .replace(/\[(\d+)\]/g, '.$1')
          .replace(/^\./, '')
          .split('.')
      : [],
    setting,
  );
}

function follow(value: unknown, keys: string[], setting: string): unknown {
  if (keys.length === 0) return value;
  const parent = typeof value === 'object' && value !== null ? value : {};
  // A key may have dots of its own.
  const used = keys.findIndex((_, last) => Object.hasOwn(parent, keys.slice(0, last + 1).join('.'))) + 1;
  if (used > 0) return follow(Reflect.get(parent, keys.slice(0, used).join('.')), keys.slice(used), setting);
  const known = Object.keys(parent).slice(0, 20).join(', ').slice(0, 500);
  throw new Error(
    `"${setting}" leads to no ${JSON.stringify(keys[0])}; there is ${known || 'nothing'} there`,
  );
}
