import { Ajv2020, type ErrorObject, type KeywordDefinition } from 'ajv/dist/2020.js';
import { LRUCache } from 'lru-cache';
import { RE2JS } from 're2js';
import { stringify } from 'safe-stable-stringify';
import { BenchgateError, messageOf } from '#contracts/errors';
import type { JsonObject } from '#contracts/json';
import { LIMITS } from '#contracts/limits';
import { nestsTooDeeply } from './nesting.js';
import { assertBoundedCost } from './schema-cost.js';

/** Says what is wrong with a value, or nothing if it fits. */
export type Validator = (value: unknown) => string | undefined;

// Patterns come from devices and run in the gateway, so they must match in linear time.
const linearRegExp = Object.assign(
  (pattern: string) => {
    const compiled = RE2JS.compile(RE2JS.translateRegExp(pattern));
    return { test: (text: string) => compiled.test(text), toString: () => pattern };
  },
  { code: 're2js' },
);

// Ajv's own compares every pair of items.
const linearUniqueItems: KeywordDefinition = {
  keyword: 'uniqueItems',
  type: 'array',
  errors: false,
  error: { message: 'must not have duplicate items' },
  validate: (isRequired: boolean, items: unknown[]) =>
    !isRequired || new Set(items.map((item) => stringify(item))).size === items.length,
};

const metaSchemas = new Ajv2020();
const byText = new LRUCache<string, Validator>({ max: 10_000 });
const byIdentity = new WeakMap<JsonObject, Validator>();

/** Compiles each distinct schema once. Throws `invalid_config` for one that is invalid or unbounded. */
export function validatorFor(schema: JsonObject): Validator {
  let validator = byIdentity.get(schema);
  if (validator) return validator;
  if (nestsTooDeeply(schema)) throw badSchema(`it nests deeper than ${LIMITS.nestingDepth} levels`);
  const text = JSON.stringify(schema);
  if (text.length > LIMITS.schemaBytes) throw badSchema(`it is larger than ${LIMITS.schemaBytes} bytes`);
  validator = byText.get(text) ?? compile(schema);
  byText.set(text, validator);
  byIdentity.set(schema, validator);
  return validator;
}

/** Look-around and back-references cannot be matched in linear time. */
export function isUsablePattern(pattern: string): boolean {
  try {
    linearRegExp(pattern);
    return true;
  } catch {
    return false;
  }
}

export function assertValidArguments(schema: JsonObject, args: JsonObject): void {
  const problem = validatorFor(schema)(args);
  if (problem) throw new BenchgateError('invalid_arguments', `${problem}. Correct it and call again.`);
}

function compile(declared: JsonObject): Validator {
  // Devices name older drafts for the same keywords. `$async` would make every value pass.
  const schema = { ...declared, $schema: undefined, $async: undefined };
  if (!metaSchemas.validateSchema(schema)) throw badSchema(metaSchemas.errorsText(metaSchemas.errors));
  // An instance of its own, so that one device's `$id` cannot shadow another's.
  const ajv = new Ajv2020({
    strictSchema: false,
    strictTypes: false,
    strictTuples: false,
    validateSchema: false,
    validateFormats: false,
    meta: false,
    ownProperties: true,
    // In binary, 0.3 is no exact multiple of 0.1.
    multipleOfPrecision: 9,
    // Otherwise a large definition is compiled again for each $ref to it.
    inlineRefs: false,
    code: { regExp: linearRegExp },
  });
  ajv.removeKeyword('uniqueItems').addKeyword(linearUniqueItems);
  try {
    assertBoundedCost(schema);
    const fits = ajv.compile(schema);
    return (value) => (fits(value) ? undefined : describe(fits.errors?.at(-1)));
  } catch (error) {
    throw badSchema(messageOf(error));
  }
}

function describe(error: ErrorObject | undefined): string {
  const subject = error?.instancePath ? `"${error.instancePath.slice(1).replaceAll('/', '.')}"` : 'The value';
  const params: JsonObject = error?.params ?? {};
  const within = error?.instancePath ? ` in ${subject}` : '';
  switch (error?.keyword) {
    case 'required':
      return `${JSON.stringify(params.missingProperty)} is missing${within}`;
    case 'additionalProperties':
      return `${JSON.stringify(params.additionalProperty)} is not a known property${within}`;
    case 'unevaluatedProperties':
      return `${JSON.stringify(params.unevaluatedProperty)} is not a known property${within}`;
    case 'enum':
      return `${subject} must be one of ${JSON.stringify(params.allowedValues)}`;
    default:
      return `${subject} ${error?.message ?? 'does not fit the schema'}`;
  }
}

function badSchema(reason: string): BenchgateError {
  return new BenchgateError('invalid_config', `The schema cannot be used: ${reason}`);
}
