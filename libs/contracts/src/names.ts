import { z } from 'zod';

/** The name of a bench, device, user or group. Case does not matter; lower case is stored. */
export const nameSchema = z
  .string()
  .toLowerCase()
  .regex(
    /^[a-z0-9][a-z0-9._-]{0,62}$/,
    'use up to 63 letters, digits, ".", "_" or "-", starting with a letter or digit',
  );

export const labelsSchema = z.record(z.string().min(1).max(63), z.string().max(200));
