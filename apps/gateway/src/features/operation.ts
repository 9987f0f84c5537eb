import type { z } from 'zod';
import type { Caller } from '../identity/caller.js';
import type { Permission } from '../policy/permissions.js';

/** Something that the gateway itself does, declared once and served by both REST and MCP. */
export interface Operation<Input extends z.ZodObject = z.ZodObject> {
  name: string;
  description: string;
  permission: Permission;
  /** Under /api/v1. A `:name` in the path is an input. `GET` marks the operation as read-only. */
  route: `${'GET' | 'POST' | 'PATCH' | 'PUT' | 'DELETE'} /${string}`;
  /** Also an MCP tool, under the same name. */
  tool?: true;
  input: Input;
  run(caller: Caller, input: z.output<Input>): object | Promise<object>;
}

export interface Feature {
  readonly operations: Operation[];
}

/** Gives `run` the type of its input. */
export function operation<Input extends z.ZodObject>(declaration: Operation<Input>): Operation {
  return declaration;
}

export function isReadOnly({ route }: Operation): boolean {
  return route.startsWith('GET ');
}
