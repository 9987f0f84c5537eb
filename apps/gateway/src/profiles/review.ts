import { z } from 'zod';
import { RISKS } from '#contracts/tools';

/** What a profile says of its instrument. */
export const aboutSchema = z.object({
  manufacturer: z.string(),
  model: z.string(),
  class: z.string(),
  testedAgainst: z.string().optional(),
});

export type About = z.output<typeof aboutSchema>;

const parameterSchema = z.object({
  name: z.string(),
  type: z.string(),
  unit: z.string().optional(),
  min: z.number().optional(),
  max: z.number().optional(),
  default: z.string().optional(),
  choices: z.array(z.object({ label: z.string(), sent: z.string() })).optional(),
  unbounded: z.boolean().describe('It is written, and the profile leaves it open at one end or both.'),
});

export const reviewedToolSchema = z.object({
  name: z.string(),
  description: z.string(),
  risk: z.enum(RISKS),
  dangerousAtTimes: z.string().optional(),
  flagged: z.boolean().optional().describe("The profile's is_dangerous, if this is one of its commands."),
  partOf: z.string().optional().describe('The sweep or sequence that alone can call it.'),
  sends: z.array(z.string()).describe('Its SCPI.'),
  steps: z.array(z.string()).describe('The tools that it calls, if it is a sweep or a sequence.'),
  parameters: z.array(parameterSchema),
});

/** All that a profile would have an edge do, for the person who approves it. */
export const reviewSchema = z.object({
  identity: z.object({ query: z.string(), patterns: z.array(z.string()) }),
  errorQuery: z.union([z.string(), z.literal(false)]).optional(),
  initCommands: z.array(z.string()),
  cleanupCommands: z.array(z.string()),
  safeState: z
    .array(z.string())
    .optional()
    .describe('Absent if the profile cannot make the instrument safe.'),
  tools: z.array(reviewedToolSchema),
  remarks: z.array(z.string()),
});

export type Review = z.output<typeof reviewSchema>;

export interface ReviewRequest {
  yaml: string;
  /** Instruments' answers to the identity query. */
  identities: string[];
}

export interface Reviewed {
  key: string;
  sha256: string;
  about: About;
  review: Review;
  /** Those of the identities that it matches. */
  matched: string[];
}
