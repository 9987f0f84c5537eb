import { z } from 'zod';

/** The name of a bench, device, user or group. Case does not matter; lower case is stored. */
export const nameSchema = z
  .string()
  .toLowerCase()
  .regex(
    /^[a-z0-9][a-z0-9._-]{0,62}$/,
    'use up to 63 letters, digits, ".", "_" or "-", starting with a letter or digit',
  );

/** The bench in `bench` or `bench/device`. */
export function benchPartOf(place: string): string {
  return place.replace(/\/.*/s, '');
}

/** One line of a person's words. */
export function textSchema(maxLength: number): z.ZodString {
  return z
    .string()
    .max(maxLength)
    .refine((text) => !/[\p{Cc}\p{Surrogate}]/u.test(text), 'use no control characters');
}

export const labelsSchema = z.record(textSchema(63).min(1), textSchema(200));

/** In a pattern, `*` stands for any run of characters. */
export const patternsSchema = z
  .array(
    z
      .string()
      .trim()
      .regex(/^[!-~]{1,100}$/, 'use up to 100 ASCII characters and no spaces'),
  )
  .max(200);
