import { isJsonObject, type JsonObject } from '#contracts/json';
import { LIMITS } from '#contracts/limits';

/** A schema without `$ref` that fits the size limit stays below this. */
const MAX_CHECKS_OF_ONE_VALUE = 32_000;

/** A subschema, and those that it applies. Of each inner list, at most one applies to a given part. */
interface Rule {
  toSameValue: Rule[];
  toProperty: Rule[][];
  toItem: Rule[][];
}

/** The most checks that one value can get, if the way to it starts with a property, or with an item. */
interface Cost {
  viaProperty: number;
  viaItem: number;
}

/**
 * Throws the reason why `$ref` could make validation endless or exponential. A schema may refer to itself, as
 * a tree's does, provided that no part of a value is checked again and again.
 */
export function assertBoundedCost(schema: JsonObject): void {
  const rules = rulesOf(schema);
  let above = new Map<Rule, Cost>();
  for (let depth = 0; depth <= LIMITS.nestingDepth; depth++) {
    const costs = new Map<Rule, Cost>();
    const worst = (choices: Rule[]) =>
      choices.reduce((most, rule) => Math.max(most, highest(above.get(rule))), 0);
    const own = (groups: Rule[][]) => (depth === 0 ? 1 : sum(groups.map(worst)));
    for (const rule of rules) {
      const inherited = (via: keyof Cost) => sum(rule.toSameValue.map((next) => costs.get(next)?.[via] ?? 0));
      const cost = {
        viaProperty: own(rule.toProperty) + inherited('viaProperty'),
        viaItem: own(rule.toItem) + inherited('viaItem'),
      };
      if (highest(cost) > MAX_CHECKS_OF_ONE_VALUE)
        throw new Error(`its $refs could check one value more than ${MAX_CHECKS_OF_ONE_VALUE} times`);
      if (highest(cost) > 0) costs.set(rule, cost);
    }
    if (costs.size === 0) return;
    above = costs;
  }
}

/** Every subschema in use, each after those that it applies to the same value. */
function rulesOf(root: JsonObject): Rule[] {
  const rules = new Map<JsonObject, Rule>();
  const ruleOf = (schemas: unknown[]) =>
    schemas.filter(isJsonObject).map((schema) => {
      const rule = rules.get(schema) ?? { toSameValue: [], toProperty: [], toItem: [] };
      rules.set(schema, rule);
      return rule;
    });
  const references = new Map<Rule, string>();
  ruleOf([root]);
  // A Map's iteration also visits what is added meanwhile.
  for (const [schema, rule] of rules) {
    const { not, if: condition, then, else: otherwise, $ref } = schema;
    if ('$dynamicRef' in schema || '$recursiveRef' in schema)
      throw new Error('$dynamicRef and $recursiveRef are not supported; use $ref');
    if (typeof $ref === 'string') references.set(rule, $ref);
    const lists = [schema.allOf, schema.anyOf, schema.oneOf, schema.dependentSchemas, schema.dependencies];
    const target = typeof $ref === 'string' ? followReference(root, $ref) : undefined;
    rule.toSameValue = ruleOf([target, not, condition, then, otherwise, ...lists.flatMap(members)]);
    rule.toProperty = [
      [...members(schema.properties), schema.additionalProperties, schema.unevaluatedProperties],
      [schema.propertyNames],
      ...members(schema.patternProperties).map((pattern) => [pattern]),
    ].map(ruleOf);
    rule.toItem = [
      [...members(schema.prefixItems), schema.items, schema.unevaluatedItems],
      [schema.contains],
    ].map(ruleOf);
  }
  if (references.size > 0) for (const schema of rules.keys()) assertSameBase(root, schema);
  return inOrder(rules.values(), references);
}

function inOrder(rules: Iterable<Rule>, references: Map<Rule, string>): Rule[] {
  const done = new Set<Rule>();
  const open = new Set<Rule>();
  const visit = (rule: Rule, lastReference = '') => {
    if (done.has(rule)) return;
    if (open.has(rule)) throw new Error(`the $ref "${lastReference}" loops for ever`);
    open.add(rule);
    for (const next of rule.toSameValue) visit(next, references.get(rule) ?? lastReference);
    done.add(rule);
  };
  for (const rule of rules) visit(rule);
  return [...done];
}

/** Throws for a `$ref` that is no path within the schema. */
export function followReference(root: JsonObject, reference: string): unknown {
  if (!/^#(\/|$)/.test(reference))
    throw new Error(`the $ref "${reference}" must be a path within the schema, such as "#/$defs/name"`);
  let target: unknown = root;
  for (const step of reference.replace(/^#\/$/, '#').split('/').slice(1)) {
    const key = decodeURIComponent(step).replaceAll('~1', '/').replaceAll('~0', '~');
    if (typeof target !== 'object' || target === null || !Object.hasOwn(target, key))
      throw new Error(`the $ref "${reference}" leads nowhere`);
    target = Reflect.get(target, key);
    assertSameBase(root, target);
  }
  return target;
}

/** An inner `$id` changes what the references below it mean. */
function assertSameBase(root: JsonObject, part: unknown): void {
  if (part !== root && isJsonObject(part) && typeof part.$id === 'string')
    throw new Error(`with $ref, only the top may have an $id; remove "${part.$id}"`);
}

function members(list: unknown): unknown[] {
  return typeof list === 'object' && list !== null ? Object.values(list) : [];
}

function highest(cost: Cost | undefined): number {
  return cost ? Math.max(cost.viaProperty, cost.viaItem) : 0;
}

function sum(numbers: number[]): number {
  return numbers.reduce((total, number) => total + number, 0);
}
