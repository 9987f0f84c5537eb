import { z } from 'zod';
import type { AuditEntry } from '../audit/audit-entry.js';
import type { Caller } from '../identity/caller.js';
import type { Session } from '../identity/sign-ins.js';
import type { Guarded } from '../policy/permissions.js';

export interface Declaration<
  Input extends z.ZodObject = z.ZodObject,
  Output extends z.ZodType = z.ZodType,
> extends Guarded {
  description: string;
  input: Input;
  /** Whatever it does not name is left out of the answer. */
  output: Output;
  /** The input holds a password or another secret, and stays out of the history. */
  secretInput?: true;
  /** Waits for no rate limit and no database (P9). */
  urgent?: true;
  /** The body is a file, and the input comes in the query. */
  takesBytes?: true;
  /** The cookie whose value is the input `cookie`. */
  cookie?: string;
  /** What each server-sent event holds. */
  events?: z.ZodType;
}

/** A request's body, as it arrives. */
export class Upload {
  constructor(
    readonly bytes: number,
    readonly chunks: AsyncIterable<Uint8Array>,
  ) {}
}

/** Something that the gateway itself does, declared once and served by both REST and MCP. */
export interface Operation<
  Input extends z.ZodObject = z.ZodObject,
  Output extends z.ZodType = z.ZodType,
> extends Declaration<Input, Output> {
  /** The bench for its entry in the history, where the input need not name one. */
  benchOf?(caller: Caller, input: z.output<Input>): string | undefined;
  run(
    caller: Caller,
    input: z.output<Input>,
    entry: AuditEntry,
    upload?: Upload,
  ): z.input<Output> | Promise<z.input<Output>>;
}

/** A way to a session for someone who has no credential yet. */
export interface Entrance<Input extends z.ZodObject = z.ZodObject> extends Declaration<Input> {
  permission: 'public';
  enter(
    input: z.output<Input>,
    visitor: { address: string; entry: AuditEntry },
  ): Promise<{ user: string; session: Session }>;
}

export interface Feature {
  readonly operations: Operation[];
}

/** An answer that is sent as it is made. */
export class Streamed {
  constructor(
    readonly contentType: string,
    readonly chunks: AsyncIterable<string | Uint8Array>,
    readonly headers: Record<string, string | number | undefined> = {},
  ) {}
}

export const streamedSchema = z.instanceof(Streamed);

export const idSchema = z.guid('must be an id, as a list shows it').toLowerCase();

/** In a query it is text. */
export const flagSchema = z
  .preprocess((value) => (value === 'true' || value === 'false' ? value === 'true' : value), z.boolean())
  .default(false);

export const timeSchema = z.iso
  .datetime({ offset: true, error: 'use a time with its zone, such as 2027-01-02T15:00:00Z' })
  .transform((text) => new Date(text));

type Count = z.ZodDefault<z.ZodCoercedNumber>;

export function pageSchema(
  things: string,
  most: number,
): z.ZodObject<{ limit: Count; offset: Count }, z.core.$strict> {
  return z.strictObject({
    limit: z.coerce
      .number()
      .int()
      .min(1)
      .max(most)
      .default(50)
      .describe(`How many ${things}, at most ${most}.`),
    offset: z.coerce.number().int().min(0).default(0).describe('How many to skip.'),
  });
}

/** These two give the handler the types of its input and output. */
export function operation<Input extends z.ZodObject, Output extends z.ZodType>(
  declared: Operation<Input, Output>,
): Operation {
  return declared;
}

export function entrance<Input extends z.ZodObject>(declared: Entrance<Input>): Entrance {
  return declared;
}
