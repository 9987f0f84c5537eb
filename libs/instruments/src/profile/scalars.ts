import { respell } from '#rules/tool-names';
import { scpiNumber } from '../scpi/numbers.js';

/** Any of YAML's spellings but the likes of `010`, which is 8 to PyYAML and 10 to a person. */
export function numberOf(written: string): number | undefined {
  const text = written.trim().replace(/(?<=\d)_(?=\d)/g, '');
  if (/^[+-]?0+[1-9]\d+$/.test(text)) return undefined;
  if (/^[+-]?\.inf$/i.test(text)) return text.startsWith('-') ? -Infinity : Infinity;
  return /^0x[\da-f]+$/i.test(text) ? Number(text) : scpiNumber(text);
}

/** `sourceVoltage` is two words, but `range10V` ends in one. */
export function snakeCase(name: string): string {
  if (/^[a-z\d]+(_[a-z\d]+)*$/.test(name)) return name;
  const letters = name.normalize('NFKD').replace(/\p{M}/gu, '');
  return respell(letters.replace(/\d[A-Z]/g, (pair) => pair.toLowerCase())).replace(/^_|_$/g, '');
}
