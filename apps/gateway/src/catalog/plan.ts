import type { z } from 'zod';
import type { JsonObject } from '#contracts/json';
import type { Risk, ToolDescriptor } from '#contracts/tools';
import type { Caller } from '../identity/caller.js';
import type { Bench } from '../links/benches.js';
import type { CallTarget, PlacedDevice, Target } from './catalog.js';

/** Whether a call that names no bench means this one. */
export type IsChosen = (bench: Bench) => boolean;

/** What a call turns out to ask of which bench. */
export interface Plan {
  target: CallTarget;
  /** What the history keeps and a person confirms. A device's tool gets exactly these. */
  shown: JsonObject;
  /** The id of a person's approval, which stands in for their confirmation. */
  approval?: string;
  job?: PlannedJob;
}

export interface PlannedJob {
  /** What the edge is sent. */
  run: object;
  /** The hashes that its calls may name. */
  artifacts?: string[];
  /** Its caller gets its id after this long. */
  answerAfterMs?: number;
  /** What its own tools call that id. It is then kept however quickly it ends. */
  idName?: string;
  /** Called with its id, just before it is sent. */
  begin?(id: string): Promise<void>;
}

/** A built-in tool that reaches devices. It is authorised as the tools that its plan names. */
export interface CallingTool<Input extends z.ZodObject = z.ZodObject> {
  name: string;
  description: string;
  input: Input;
  /** The tools that the caller could reach through it on a device. It is listed if there are any. */
  reach(caller: Caller, device: PlacedDevice): Target[];
  plan(caller: Caller, input: z.output<Input>, isChosen: IsChosen): Plan | Promise<Plan>;
}

/** Gives `plan` the type of its input. */
export function callingTool<Input extends z.ZodObject>(declared: CallingTool<Input>): CallingTool {
  return declared;
}

/** A job, as policies, holds and grants see it. */
export function jobTool(name: string, risk: Risk, timeoutMs: number): ToolDescriptor {
  return { name, description: '', inputSchema: {}, risk, timeoutMs };
}
