import type { JsonObject } from '#contracts/json';
import { LIMITS } from '#contracts/limits';
import type { Parameter, Parameters } from '../profile/profile.js';

const JSON_TYPES = { string: 'string', enum: 'string', float: 'number', int: 'integer', bool: 'boolean' };

/** The input schema of a tool that takes the named parameters. */
export function schemaOf(params: Parameters, names: string[]): JsonObject {
  const taken = [...params].filter(([name]) => names.includes(name));
  const required = taken.filter(([, parameter]) => parameter.default === undefined).map(([name]) => name);
  return {
    type: 'object',
    properties: Object.fromEntries(taken.map(([name, parameter]) => [name, propertyOf(parameter)])),
    ...(required.length > 0 && { required }),
    additionalProperties: false,
  };
}

function propertyOf(parameter: Parameter): JsonObject {
  const { type, unit, choices } = parameter;
  const labels = choices && type !== 'bool' ? [...choices.keys()] : undefined;
  const property = {
    type: JSON_TYPES[type],
    enum: type === 'float' || type === 'int' ? labels?.map(Number) : labels,
    minimum: parameter.min,
    maximum: parameter.max,
    maxLength: type === 'string' ? LIMITS.instrumentTextCharacters : undefined,
    description: [parameter.description, unit && `(unit: ${unit})`].filter(Boolean).join(' ') || undefined,
    'x-unit': unit,
    default: parameter.default,
  };
  return Object.fromEntries(Object.entries(property).filter(([, value]) => value !== undefined));
}
