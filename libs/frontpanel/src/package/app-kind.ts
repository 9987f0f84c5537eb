import { z } from 'zod';

/** From an app's name to its kind, which is that name in lower snake case. */
export const kindFromName = z
  .string()
  .transform(
    (name) =>
      name
        .toLowerCase()
        .match(/[a-z0-9]+/g)
        ?.join('_') ?? '',
  )
  .refine((kind) => /^[a-z].{0,63}$/.test(kind), 'must start with a letter, and have at most 64 characters');
