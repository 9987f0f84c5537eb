import { z } from 'zod';
import { messageOf } from '#contracts/errors';
import { snakeCase } from '../profile/scalars.js';
import { limitsSchema } from '../safety/bench-limits.js';
import { parseAddress } from '../transport/address.js';

/** The keys that a device in bench.yaml has only if it is an instrument. */
export const instrumentKeys = {
  address: z
    .string()
    .trim()
    .superRefine((text, context) => {
      try {
        parseAddress(text);
      } catch (error) {
        context.addIssue({ code: 'custom', message: messageOf(error), continue: false });
      }
    })
    .optional(),
  profile: z
    .string()
    .trim()
    .min(1)
    .transform((key) => snakeCase(key.toLowerCase()))
    .optional(),
  limits: limitsSchema.nullish().transform((limits) => limits ?? undefined),
  allowRawScpi: z.boolean().optional(),
};

export type InstrumentConfig = z.output<z.ZodObject<typeof instrumentKeys>> & {
  name: string;
  /** The only serial number that may answer at the address. */
  serial?: string;
  simulate: boolean;
};
