import { isJsonObject, type JsonObject } from '#contracts/json';

export interface Place {
  part: unknown;
  /** The nearest mapping around the part, and the key there that leads to it. */
  holder: JsonObject;
  key: string;
}

/** The part of a JSON value that a path such as `bins.3.level` or `bins[3].level` leads to. `setting` names it in an error. */
export function partOf(value: unknown, path: string, setting: string): unknown {
  return placeOf({ part: value, holder: {}, key: '' }, path, setting).part;
}

/** The same, from a known place, and with what holds the part. */
export function placeOf(from: Place, path: string, setting: string): Place {
  return follow(
    from,
    path
      ? path
          .replace(/\[(\d+)\]/g, '.$1')
          .replace(/^\./, '')
          .split('.')
      : [],
    setting,
  );
}

function follow(place: Place, keys: string[], setting: string): Place {
  if (keys.length === 0) return place;
  const parent = typeof place.part === 'object' && place.part !== null ? place.part : {};
  // A key may have dots of its own.
  const used = keys.findIndex((_, last) => Object.hasOwn(parent, keys.slice(0, last + 1).join('.'))) + 1;
  if (used > 0) {
    const key = keys.slice(0, used).join('.');
    const around = isJsonObject(parent) ? { holder: parent, key } : place;
    return follow({ ...around, part: Reflect.get(parent, key) }, keys.slice(used), setting);
  }
  const known = Object.keys(parent).slice(0, 20).join(', ').slice(0, 500);
  throw new Error(
    `"${setting}" leads to no ${JSON.stringify(keys[0])}; there is ${known || 'nothing'} there`,
  );
}
