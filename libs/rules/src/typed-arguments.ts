import { BenchgateError } from '#contracts/errors';
import { isJsonObject, propertiesOf, type JsonObject } from '#contracts/json';

const QUANTITY = /^([+-]?(?:\d+\.?\d*|\.\d+))(?:e([+-]?\d{1,3}))?\s*(.*)$/i;
const EXPONENTS: Record<string, number> = {
  p: -12,
  n: -9,
  u: -6,
  µ: -6,
  μ: -6,
  m: -3,
  k: 3,
  K: 3,
  M: 6,
  G: 9,
};
const NAMED: [RegExp, keyword: string][] = [
  [/^min(imum)?$/i, 'minimum'],
  [/^max(imum)?$/i, 'maximum'],
  [/^def(ault)?$/i, 'default'],
];

/** Reads values that were typed as text by the type that the schema gives each. What does not fit stays as it is. */
export function typedArguments(schema: JsonObject, given: JsonObject): JsonObject {
  const properties = propertiesOf(schema);
  const entries = Object.entries(given).map(([name, value]) => {
    const property = Object.hasOwn(properties, name) ? properties[name] : undefined;
    return [name, typed(name, value, isJsonObject(property) ? property : {}) ?? value] as const;
  });
  return Object.fromEntries(entries);
}

function typed(name: string, value: unknown, property: JsonObject): unknown {
  const { type, items, enum: listed } = property;
  if (Array.isArray(value))
    return value.map((item: unknown) => typed(name, item, isJsonObject(items) ? items : {}) ?? item);
  if (isJsonObject(value)) return typedArguments(property, value);
  if (typeof value !== 'string' && typeof value !== 'number' && typeof value !== 'boolean') return value;
  const text = String(value).trim();
  const choices: unknown[] | undefined = Array.isArray(listed) ? listed : undefined;
  if (choices?.includes(value)) return value;
  if (type === 'number' || type === 'integer')
    return typeof value === 'string' ? numberIn(name, text, property) : value;
  if (type === 'boolean') return truthOf(text);
  if (choices) return choiceFor(text, choices);
  if (type === 'string') return String(value);
  // Where the schema leaves it open, text is what it would be in JSON.
  return /^(true|false|-?(0|[1-9]\d{0,14})(\.\d+)?)$/.test(text) ? JSON.parse(text) : value;
}

export function truthOf(text: string): boolean | undefined {
  if (/^(true|yes|on|1)$/i.test(text)) return true;
  return /^(false|no|off|0)$/i.test(text) ? false : undefined;
}

/** In any case, by its short form, or by another word for on or off. */
function choiceFor(text: string, choices: unknown[]): unknown {
  const fits = [
    (choice: string) => choice.toLowerCase() === text.toLowerCase(),
    (choice: string) => /^[A-Z]+[a-z]/.test(choice) && choice.replace(/[a-z]/g, '') === text.toUpperCase(),
  ];
  for (const fit of fits) {
    const matches = choices.filter((choice) => fit(String(choice)));
    if (matches.length > 0) return matches.length === 1 ? matches[0] : undefined;
  }
  const truth = truthOf(text);
  return truth === undefined ? undefined : choices.find((choice) => truthOf(String(choice)) === truth);
}

function numberIn(name: string, text: string, property: JsonObject): unknown {
  const keyword = NAMED.find(([pattern]) => pattern.test(text))?.[1];
  if (keyword) return property[keyword];
  const unit = property['x-unit'] ?? property.unit;
  const isHex = property.type === 'integer' && /^0x[\da-f]+$/i.test(text);
  const number = isHex ? Number(text) : quantityIn(text, typeof unit === 'string' ? unit : '');
  if (number !== undefined && (property.type !== 'integer' || Math.abs(number) <= Number.MAX_SAFE_INTEGER))
    return number;
  const example = typeof unit === 'string' ? ` in ${unit}, such as 0.5 or "500 m${unit}"` : ', such as 0.5';
  throw new BenchgateError(
    'invalid_arguments',
    `"${name}" must be a number${example}, and not ${JSON.stringify(text.slice(0, 50))}.`,
  );
}

/** A number, perhaps with this unit and a prefix. SCPI's capital M is milli and SI's is mega, so it is read only where they agree. */
export function quantityIn(text: string, unit: string): number | undefined {
  const [, digits, exponent = '0', suffix = ''] = QUANTITY.exec(text.trim()) ?? [];
  if (digits === undefined) return undefined;
  const hasUnit =
    unit !== '' &&
    (suffix.endsWith(unit) || (!/^[mM]./.test(unit) && suffix.toLowerCase().endsWith(unit.toLowerCase())));
  const prefix = hasUnit ? suffix.slice(0, -unit.length) : suffix;
  const isMegaUnit = /^(hz|ohms?|Ω)$/i.test(unit);
  const isAmbiguous = isMegaUnit ? prefix === 'm' && !(hasUnit && suffix.endsWith(unit)) : prefix === 'M';
  const shift =
    prefix === ''
      ? 0
      : hasUnit && !isAmbiguous && Object.hasOwn(EXPONENTS, prefix)
        ? EXPONENTS[prefix]
        : undefined;
  // In the text, since multiplying would change the last digits.
  const number = shift === undefined ? NaN : Number(`${digits}e${Number(exponent) + shift}`);
  return Number.isFinite(number) ? number : undefined;
}
