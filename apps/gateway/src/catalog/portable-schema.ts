import { isJsonObject, propertiesOf, type JsonObject } from '#contracts/json';
import { followReference } from '#rules/schema-cost';

export type ObjectSchema = JsonObject & { type: 'object'; properties: JsonObject };
type Use = 'input' | 'output';

/** Inlining can multiply a schema. Past these, only a part's type and description are shown. */
const MOST_PARTS = 1000;
const MOST_DEPTH = 12;

/** Clients strip these, so an argument's description repeats them. */
const LIMIT_WORDS = {
  minimum: 'at least',
  exclusiveMinimum: 'above',
  maximum: 'at most',
  exclusiveMaximum: 'below',
  multipleOf: 'a multiple of',
  minLength: 'minimum length',
  maxLength: 'maximum length',
  minItems: 'minimum items',
  maxItems: 'maximum items',
};
const KEPT = ['title', 'description', 'default', 'enum', 'required', ...Object.keys(LIMIT_WORDS)];

/**
 * A schema as the strictest clients take it: an object with `properties` on top, no `$ref`, `items` on every
 * array, and one `type` wherever one will do. It is only shown; calls are checked against the full schema.
 * A client checks results against it, so for `output` it never refuses what the full schema allows.
 */
export function portableSchema(root: JsonObject, use: Use): ObjectSchema {
  const top = new Simplifier(root, use).simplify({ ...root, type: 'object' }, []);
  return { ...top, anyOf: undefined, type: 'object', properties: propertiesOf(top) };
}

class Simplifier {
  private partsLeft = MOST_PARTS;

  constructor(
    private readonly root: JsonObject,
    private readonly use: Use,
  ) {}

  simplify(schema: unknown, above: unknown[], isRequired = false): JsonObject {
    if (!isJsonObject(schema)) return {};
    const isCutOff = above.includes(schema) || above.length > MOST_DEPTH || this.partsLeft-- <= 0;
    const { type, nullable, description } = schema;
    const path = [...above, schema];
    const whole = isCutOff ? { type, nullable, description } : this.gathered(schema, path);
    const { anyOf, oneOf } = whole;
    const branches = [anyOf ?? oneOf ?? []].flat();
    const isTop = above.length === 0;
    if (branches.length > 0 && (isTop || whole.type === 'object'))
      return this.ofType(this.withBranchArguments(whole, branches, path), 'object', path);
    const types = typesOf(whole, this.use);
    const areConstants = branches.every((branch) => isJsonObject(branch) && 'const' in branch);
    const isUnion = branches.length > 0 && (types.length !== 1 || areConstants);
    const choices = isUnion
      ? branches.map((branch) => this.simplify(branch, path))
      : types.map((one) => this.ofType(whole, one, path));
    // To a model, an optional argument that may be null is one to leave out.
    const kept = choices.filter(
      (choice) => this.use === 'output' || isRequired || choices.length === 1 || choice.type !== 'null',
    );
    const shown = [...new Map(kept.map((choice) => [JSON.stringify(choice), choice])).values()];
    const about = pick(whole, ['title', 'description', 'default']);
    const [only] = shown;
    if (only && shown.length === 1)
      return isUnion ? this.described({ ...only, ...about }, about.description) : only;
    if (!only) return about;
    return { ...about, ...choiceOf(shown) };
  }

  private described(part: JsonObject, description: unknown): JsonObject {
    if (this.use === 'output' || description === undefined) return part;
    return { ...part, description: sentences(description, limitsInWords(part)) };
  }

  /** The schema with its `$ref` and `allOf` folded in. `path` gains what was followed. */
  private gathered(schema: JsonObject, path: unknown[]): JsonObject {
    const { $ref, allOf = [], ...own } = schema;
    const parts = [typeof $ref === 'string' ? this.target($ref) : [], allOf].flat().filter(isJsonObject);
    return parts.reduce((whole, part) => {
      if (path.includes(part) || this.partsLeft-- <= 0)
        return { ...pick(part, ['type', 'nullable']), ...whole };
      path.push(part);
      return merged(this.gathered(part, path), whole);
    }, own);
  }

  private target(reference: string): unknown {
    try {
      return followReference(this.root, reference);
    } catch {
      // Calls to this tool say what is wrong with it, and the list stays whole.
      return undefined;
    }
  }

  /** Alternative sets of properties become one, in which none of theirs is required. */
  private withBranchArguments(whole: JsonObject, branches: unknown[], path: unknown[]): JsonObject {
    if (this.use === 'output') return whole;
    const sets = branches.filter(isJsonObject).map((branch) => this.gathered(branch, [...path]));
    const offered = Map.groupBy(
      sets.flatMap((set) => Object.entries(propertiesOf(set))),
      ([name]) => name,
    );
    const properties = [...offered].map(([name, entries]): [string, unknown] => [
      name,
      { anyOf: entries.map(([, inner]) => inner) },
    ]);
    const needs = sets.map(({ required }) => [required ?? []].flat().map(String).join(' and '));
    const advice = needs.every(Boolean) ? `Give ${[...new Set(needs)].join(', or ')}.` : undefined;
    return {
      ...whole,
      description: sentences(whole.description, advice),
      properties: { ...Object.fromEntries(properties), ...propertiesOf(whole) },
    };
  }

  private ofType(whole: JsonObject, type: string, path: unknown[]): JsonObject {
    if (type === 'null') return { type };
    const isInput = this.use === 'input';
    const part: JsonObject = { type, ...pick(whole, isInput ? [...KEPT, 'pattern', 'x-artifact'] : KEPT) };
    if ('const' in whole) part.enum = [whole.const];
    if (isInput && Array.isArray(part.enum)) part.enum = part.enum.filter((value) => value !== null);
    if (isInput) part.description = sentences(whole.description, limitsInWords(whole));
    if (type === 'array') {
      const members = [whole.prefixItems ?? [], whole.items ?? []].flat().filter(isJsonObject);
      const isTuple = whole.prefixItems !== undefined;
      part.items = this.simplify(isTuple ? isInput && { anyOf: members } : whole.items, path);
    }
    if (type !== 'object') return part;
    const properties = Object.entries(propertiesOf(whole)).map(([name, inner]) => [
      name,
      this.simplify(inner, path, [whole.required].flat().includes(name)),
    ]);
    part.properties = Object.fromEntries(properties);
    const { additionalProperties: others, patternProperties } = whole;
    if (others !== undefined && !patternProperties)
      part.additionalProperties = typeof others === 'boolean' ? others : this.simplify(others, path);
    return part;
  }
}

/** Alternatives of one plain type need no `anyOf`. */
function choiceOf(choices: JsonObject[]): JsonObject {
  const [type, another] = new Set(choices.map((choice) => choice.type ?? 'object'));
  if (another || type === 'object' || type === 'array') return { anyOf: choices };
  const lists = choices.map((choice) => choice.enum);
  return { type, enum: lists.every(Array.isArray) ? [...new Set(lists.flat())] : undefined };
}

function merged(first: JsonObject, second: JsonObject): JsonObject {
  const whole = { ...first, ...second };
  if (first.required && second.required)
    whole.required = [...new Set([first.required, second.required].flat())];
  if (!first.properties || !second.properties) return whole;
  const [these, those] = [propertiesOf(first), propertiesOf(second)];
  const shared = Object.keys(these).filter((name) => Object.hasOwn(those, name));
  const both = Object.fromEntries(shared.map((name) => [name, { allOf: [these[name], those[name]] }]));
  return { ...whole, properties: { ...these, ...those, ...both } };
}

function typesOf(schema: JsonObject, use: Use): string[] {
  const { type, nullable, properties, items } = schema;
  if (type) return [type, nullable === true ? 'null' : []].flat().map(String);
  const values: unknown = 'const' in schema ? [schema.const] : schema.enum;
  if (Array.isArray(values))
    return [
      ...new Set(
        values.map((value) => (value === null ? 'null' : Array.isArray(value) ? 'array' : typeof value)),
      ),
    ];
  // Without a type, any other value fits too.
  if (use === 'output') return [];
  return properties ? ['object'] : items ? ['array'] : [];
}

function limitsInWords(schema: JsonObject): string | undefined {
  const limits = Object.entries(LIMIT_WORDS).flatMap(([keyword, words]) => {
    const bound = schema[keyword];
    return typeof bound === 'number' && Math.abs(bound) !== Number.MAX_SAFE_INTEGER
      ? `${words} ${bound}`
      : [];
  });
  return limits.length > 0 ? `(${limits.join(', ')})` : undefined;
}

function sentences(...texts: unknown[]): string | undefined {
  return texts.filter((text) => typeof text === 'string' && text).join(' ') || undefined;
}

function pick(schema: JsonObject, keywords: string[]): JsonObject {
  return Object.fromEntries(Object.entries(schema).filter(([keyword]) => keywords.includes(keyword)));
}
