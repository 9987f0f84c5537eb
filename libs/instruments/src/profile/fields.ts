import { z } from 'zod';
import { messageOf } from '#contracts/errors';
import { Flaw } from '#rules/flaw';
import { truthOf } from '#rules/typed-arguments';
import { withPlainKeys } from './keys.js';
import { compiledPattern } from './pattern.js';
import { numberOf } from './scalars.js';

/** The flags that a slip of indentation can put in the wrong place. */
export const SAFETY_FLAGS = ['is_dangerous', 'requires_sweep'];

const expecting = (what: string): { error: (issue: { input?: unknown }) => string } => ({
  error: ({ input }) => (input === undefined ? 'it is missing' : `it must be ${what}`),
});

function converted<T>(convert: (text: string) => T | undefined, what: string): z.ZodType<T> {
  return z.string(expecting(what)).transform((input, context) => {
    const value = convert(input);
    if (value === undefined) context.addIssue(`${JSON.stringify(input)} is not ${what}`);
    return value as T;
  });
}

export const text = z.string(expecting('text'));
export const flag = converted((input) => truthOf(input.trim()), 'true or false');
export const number = converted(numberOf, 'a plain number, such as 21 or 1e-6');
export const mapping = z.record(z.string(), z.unknown(), expecting('a mapping of names to values'));

export const pattern = text.superRefine((input, context) => {
  try {
    compiledPattern(input);
  } catch (error) {
    context.addIssue(`${messageOf(error)} (patterns have no look-around or back-references)`);
  }
});

export function listOf<T>(item: z.ZodType<T>): z.ZodType<T[]> {
  return z.array(item, expecting('a list'));
}

export function wholeNumber(least: number, most: number): z.ZodType<number> {
  return converted((input) => {
    const value = numberOf(input) ?? NaN;
    return Number.isInteger(value) && value >= least && value <= most ? value : undefined;
  }, `a whole number from ${least} to ${most}`);
}

export function oneOf<const Word extends string>(...words: Word[]): z.ZodType<Word> {
  return converted(
    (input) => words.find((word) => word === input.trim().toLowerCase()),
    `one of ${words.join(', ')}`,
  );
}

/** A reader for one mapping of the format. It throws a `Flaw` for the first thing wrong. */
export function section<Shape extends z.ZodRawShape>(
  shape: Shape,
  guarded: string[] = SAFETY_FLAGS,
): (written: unknown) => z.output<z.ZodObject<Shape>> {
  const schema = z.object(shape);
  const known = new Set(Object.keys(shape));
  return (written) => {
    const result = schema.safeParse(withPlainKeys(written ?? {}, known, guarded));
    if (result.success) return result.data;
    const [issue] = result.error.issues;
    throw new Flaw(issue?.path ?? [], issue?.message ?? result.error.message);
  };
}
