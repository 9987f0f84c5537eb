import type { JsonObject } from '#contracts/json';
import { isUsablePattern, validatorFor } from '#rules/schemas';
import { subschemas } from './subschemas.js';

const ANY_BASE = 'https://schema.invalid/root';
const REFERENCES = ['$ref', '$dynamicRef', '$recursiveRef'];
/** `x-artifact` would promise a file that a relayed server cannot fetch. */
const DROPPED = ['$schema', '$id', 'id', '$anchor', '$dynamicAnchor', '$recursiveAnchor', 'x-artifact'];

/** Restates a server's schema in the part of JSON Schema 2020-12 that benchgate checks. Throws if it cannot. */
export function checkableSchema(declared: JsonObject): { schema: JsonObject; uncheckedPatterns: boolean } {
  const schema = structuredClone(declared);
  const uncheckedPatterns = subschemas(schema).some(([part]) => hasUnusablePattern(part));
  for (const [part] of subschemas(schema)) {
    modernise(part);
    if (uncheckedPatterns) doWithoutPatterns(part);
  }
  referByPointer(schema);
  for (const [part] of subschemas(schema))
    for (const keyword of DROPPED) Reflect.deleteProperty(part, keyword);
  validatorFor(schema);
  return { schema, uncheckedPatterns };
}

function hasUnusablePattern({ pattern }: JsonObject): boolean {
  return typeof pattern === 'string' && !isUsablePattern(pattern);
}

/** Without its pattern a part fits more values, which within these keywords would refuse good ones. */
function doWithoutPatterns(part: JsonObject): void {
  const isAffected = (keyword: string): boolean =>
    subschemas({ [keyword]: part[keyword] }).some(([inner]) => hasUnusablePattern(inner) || '$ref' in inner);
  if (isAffected('oneOf')) part.anyOf ??= part.oneOf;
  for (const keyword of ['oneOf', 'not', 'if'].filter(isAffected)) Reflect.deleteProperty(part, keyword);
  if (hasUnusablePattern(part)) delete part.pattern;
}

/** The forms of drafts 4 to 7 that 2020-12 forbids. */
function modernise(part: JsonObject): void {
  if (Array.isArray(part.items)) {
    if (part.items.length > 0) part.prefixItems = part.items;
    part.items = part.additionalItems ?? true;
  }
  delete part.additionalItems;
  for (const [exclusive, bound] of [
    ['exclusiveMinimum', 'minimum'],
    ['exclusiveMaximum', 'maximum'],
  ] as const) {
    if (part[exclusive] === true && bound in part) part[exclusive] = part[bound];
    if (typeof part[exclusive] === 'boolean') Reflect.deleteProperty(part, exclusive);
  }
}

/** Turns references by anchor or `$id` into paths from the top. One that leads outside is left to be refused. */
function referByPointer(root: JsonObject): void {
  const pointers = new Map([[ANY_BASE, '#']]);
  const bases = new Map<string, string>();
  const baseAt = (pointer: string): string =>
    bases.get(pointer) ?? (pointer === '#' ? ANY_BASE : baseAt(pointer.slice(0, pointer.lastIndexOf('/'))));
  const dynamicAnchors: unknown[] = [];
  for (const [{ $id, $anchor, $dynamicAnchor, $recursiveAnchor }, pointer] of subschemas(root)) {
    const id = typeof $id === 'string' ? URL.parse($id, baseAt(pointer))?.href.replace(/#$/, '') : undefined;
    if (id) pointers.set(id, pointer);
    if (id && !id.includes('#')) bases.set(pointer, id);
    for (const anchor of [$anchor, $dynamicAnchor])
      if (typeof anchor === 'string') pointers.set(`${baseAt(pointer)}#${anchor}`, pointer);
    if ($dynamicAnchor ?? $recursiveAnchor) dynamicAnchors.push($dynamicAnchor ?? $recursiveAnchor);
  }
  // With one anchor of its name, a dynamic reference can lead to one place only.
  if (new Set(dynamicAnchors).size < dynamicAnchors.length)
    throw new Error('its schema has several dynamic anchors of one name');
  for (const [part, pointer] of subschemas(root)) {
    const [keyword, another] = REFERENCES.filter((candidate) => typeof part[candidate] === 'string');
    if (!keyword || another) continue;
    const reference = String(part[keyword]);
    const [document = '', fragment = ''] = URL.parse(reference, baseAt(pointer))?.href.split('#') ?? [];
    const isPath = fragment === '' || fragment.startsWith('/');
    const start = pointers.get(isPath ? document : `${document}#${fragment}`);
    Reflect.deleteProperty(part, keyword);
    part.$ref = start === undefined ? reference : `${start}${isPath ? fragment : ''}`;
  }
}
