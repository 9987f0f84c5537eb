import { isJsonObject, type JsonObject } from '#contracts/json';
import { Flaw } from '#rules/flaw';
import { quantityIn } from '#rules/typed-arguments';

/** Left empty, these mean just what they seem to. Any other would lose a limit, or take a default unseen. */
const MAY_BE_EMPTY = ['name', 'description', 'config', 'parameters', 'cleanup'];

/** One mapping of a sequence file. Its keys may be in any case, and an unknown one is a flaw: it may be a limit. */
export class Keys {
  private readonly values = new Map<string, unknown>();

  constructor(written: unknown, known: readonly string[]) {
    if (!isJsonObject(written))
      throw new Flaw([], `it must be a mapping, with keys such as ${known.slice(0, 3).join(', ')}`);
    for (const [spelt, value] of Object.entries(written)) {
      const key = known.includes(spelt) ? spelt : plainWord(spelt);
      if (!known.includes(key))
        throw new Flaw([spelt], `unknown key "${spelt}"; here the keys are ${known.join(', ')}`);
      if (this.values.has(key)) throw new Flaw([spelt], `"${key}" is there twice`);
      if (value === null && !MAY_BE_EMPTY.includes(key))
        throw new Flaw([spelt], `"${key}" is empty; give it a value, or leave the key out`);
      this.values.set(key, value ?? undefined);
    }
  }

  any(key: string): unknown {
    return this.values.get(key);
  }

  text(key: string, longest = 200): string | undefined {
    const value = this.any(key);
    if (value !== undefined && typeof value !== 'string')
      throw new Flaw([key], `"${key}" must be one value; put it in quotes`);
    if (value !== undefined && value.length > longest)
      throw new Flaw([key], `"${key}" has at most ${longest} characters`);
    if (value?.includes('\0') || value?.isWellFormed() === false)
      throw new Flaw([key], `"${key}" must be plain text`);
    return value;
  }

  needed(key: string, longest?: number): string {
    const value = this.text(key, longest)?.trim();
    if (!value) throw new Flaw([key], `"${key}" is missing`);
    return value;
  }

  number(key: string, unit = ''): number | undefined {
    const text = this.text(key);
    const value = text === undefined ? undefined : quantityIn(text, unit);
    if (text !== undefined && value === undefined)
      throw new Flaw(
        [key],
        `"${key}" must be a number such as 0.05${unit && `, in ${unit}`}, and not ${JSON.stringify(text)}`,
      );
    return value;
  }

  milliseconds(key: string, most: number): number | undefined {
    const value = this.number(key, 'ms');
    if (value !== undefined && (value < 0 || value > most))
      throw new Flaw([key], `"${key}" must be from 0 to ${most}`);
    return value;
  }

  oneOf<const Word extends string>(key: string, words: readonly Word[]): Word | undefined {
    const text = this.text(key);
    const word = words.find((each) => each.toLowerCase() === plainWord(text ?? ''));
    if (text !== undefined && !word)
      throw new Flaw([key], `"${key}" must be one of ${words.join(', ')}, and not ${JSON.stringify(text)}`);
    return word;
  }

  list(key: string): unknown[] {
    const value = this.any(key) ?? [];
    if (!Array.isArray(value)) throw new Flaw([key], `"${key}" must be a list`);
    return value;
  }

  mapping(key: string): JsonObject {
    const value = this.any(key) ?? {};
    if (!isJsonObject(value)) throw new Flaw([key], `"${key}" must be a mapping of names to values`);
    return value;
  }
}

function plainWord(text: string): string {
  return text
    .trim()
    .toLowerCase()
    .replace(/[\s-]+/g, '_');
}
