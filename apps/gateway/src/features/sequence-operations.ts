import { Injectable } from '@nestjs/common';
import { z } from 'zod';
import { BenchgateError } from '#contracts/errors';
import { nameSchema } from '#contracts/names';
import { versionsOf } from '#sequences/bind';
import { basisSchema } from '#sequences/record';
import { NOTE_KINDS, reviewNotes } from '#sequences/review';
import type { Sequence } from '#sequences/sequence';
import { Addresses } from '../addresses.js';
import type { Caller } from '../identity/caller.js';
import { approvalFor, Approvals } from '../sequences/approvals.js';
import { basisHash, cannotRunOn, Reviews, type Review } from '../sequences/reviews.js';
import { Runs } from '../sequences/runs.js';
import { Sequences, stateOf, type Version, type VersionOutline } from '../sequences/sequences.js';
import { operation, type Feature } from './operation.js';

const VERSIONS_SHOWN = 100;

const yamlSchema = z
  .string()
  .refine((text) => text.isWellFormed() && !text.includes('\0'), 'must be text, without NUL characters')
  .transform((text) => text.replace(/^\uFEFF/, '').replace(/\r\n?/g, '\n'));
export const sequenceIdSchema = z.string().max(200).describe("The sequence's id or name.");
export const versionSchema = z.coerce.number().int().min(1).max(1e9);
const exactly = z.strictObject({ id: sequenceIdSchema, version: versionSchema });
const benchSchema = nameSchema
  .optional()
  .describe('Check it against this bench. Default: those that have its devices.');

const remarkSchema = z.object({ line: z.number(), step: z.string().optional(), text: z.string() });
const reviewSchema = z.object({
  bench: z.string(),
  problems: z.array(remarkSchema).describe('Why it cannot run there.'),
  notes: z.array(remarkSchema.extend({ kind: z.enum(NOTE_KINDS) })).describe('What a person should look at.'),
  devices: basisSchema,
  basis: z
    .string()
    .describe('The hash of `devices` and of the calls as they would be made, which an approval names.'),
  approval: z
    .enum(['holds', 'outdated'])
    .optional()
    .describe('It is outdated once a profile, an app or what a step would send has changed.'),
});
const outlineSchema = z.object({
  id: z.string(),
  name: z.string(),
  version: z.number(),
  state: z.enum(['draft', 'approved', 'locked']),
  user: z.string().describe('Who drafted this version.'),
  client: z.string().nullable(),
  createdAt: z.date(),
  approvals: z.array(z.object({ bench: z.string(), user: z.string(), createdAt: z.date() })),
});
const draftSchema = outlineSchema.extend({
  url: z.string().describe('Where a person reviews it.'),
  reviews: z.array(reviewSchema),
});

@Injectable()
export class SequenceOperations implements Feature {
  readonly operations = [
    operation({
      name: 'draft_sequence',
      description: `Save a test sequence as a draft, checked against the bench. It cannot run until a person approves it at the url; tell them its review notes. The same name again is its next version.
The YAML has "name", "steps" and "cleanup" (which always runs). A step is {name, type, config}:
- action, measure: instrument_id, command_name, parameters; "field" picks part of a result.
- numeric_limit: the same, with low_limit, high_limit, comparison (GELE, GE, LT, …) and unit. Use only limits that your user gave.
- string_check, pass_fail: the same, with "expected".
- wait: duration_ms. prompt: message. repeat: variable, values, steps, with "{variable}" in them.`,
      permission: 'writer',
      route: 'POST /sequences',
      tool: true,
      input: z.strictObject({
        yaml: yamlSchema,
        id: sequenceIdSchema.optional().describe('The sequence that this renames or edits.'),
        bench: benchSchema,
      }),
      output: draftSchema,
      run: async (caller, { yaml, id, bench }) => {
        const reviews = this.reviewsOf(caller, this.sequences.read(yaml), bench);
        const [first] = reviews;
        if (!first) throw new BenchgateError('not_found', 'You can see no bench to check it against.');
        if (reviews.every(({ problems }) => problems.length > 0)) throw cannotRunOn(first);
        return this.show(caller, await this.sequences.draft(caller, yaml, id), reviews);
      },
    }),
    operation({
      name: 'check_sequence',
      description: 'Check a test sequence as a draft is, and save nothing.',
      permission: 'user',
      route: 'POST /sequence-checks',
      basic: true,
      input: z.strictObject({ yaml: yamlSchema, bench: benchSchema }),
      output: z.object({ name: z.string(), steps: z.number(), reviews: z.array(reviewSchema) }),
      run: (caller, { yaml, bench }) => {
        const sequence = this.sequences.read(yaml);
        const reviews = this.reviewsOf(caller, sequence, bench).map((review) =>
          shownReview(sequence, review),
        );
        return { name: sequence.name, steps: sequence.steps.length, reviews };
      },
    }),
    operation({
      name: 'list_sequences',
      description: "List the team's test sequences, each with its latest version.",
      permission: 'user',
      route: 'GET /sequences',
      tool: true,
      basic: true,
      input: z.strictObject({
        limit: z.coerce.number().int().min(1).max(1000).default(50),
        offset: z.coerce.number().int().min(0).max(1e9).default(0),
      }),
      output: z.object({ total: z.number(), sequences: z.array(outlineSchema) }),
      run: async (caller, { limit, offset }) => {
        const { total, latest } = await this.sequences.list(limit, offset);
        return { total, sequences: latest.map((version) => this.outline(caller, version)) };
      },
    }),
    operation({
      name: 'get_sequence',
      description:
        'Show a version of a test sequence: its YAML, its review notes and approvals, and its other versions.',
      permission: 'user',
      route: 'GET /sequences/:id',
      tool: true,
      basic: true,
      input: z.strictObject({
        id: sequenceIdSchema,
        version: versionSchema.optional().describe('Default: the latest.'),
        bench: benchSchema,
      }),
      output: draftSchema.extend({
        yaml: z.string(),
        sha256: z.string(),
        lockedBy: z.string().nullable(),
        versions: z.array(outlineSchema),
      }),
      run: async (caller, { id, version: number, bench }) => {
        const version = await this.sequences.find(id, number);
        const reviews = this.reviewsOf(caller, this.sequences.read(version.yaml), bench, version);
        const versions = await this.sequences.versionsOf(version.sequenceId, VERSIONS_SHOWN);
        const { yaml, sha256, sequence } = version;
        return {
          ...this.show(caller, version, reviews),
          yaml,
          sha256,
          lockedBy: sequence.lockedBy,
          versions: versions.map((each) => this.outline(caller, each)),
        };
      },
    }),
    operation({
      name: 'approve_sequence',
      description:
        'Let this version run on these benches, dangerous steps included, while their profiles, apps and calls stay as you saw them.',
      permission: 'person',
      route: 'POST /sequences/:id/versions/:version/approvals',
      input: exactly.extend({
        benches: z
          .array(z.strictObject({ bench: nameSchema, basis: z.string() }))
          .min(1)
          .max(100),
      }),
      output: outlineSchema,
      run: (caller, { benches, ...which }) =>
        this.change(caller, which, (version) => this.approvals.approve(caller, version, benches)),
    }),
    operation({
      name: 'withdraw_approval',
      description:
        "Take back a version's approval for one bench, or for all. Another person's needs an admin.",
      permission: 'signed-in',
      route: 'DELETE /sequences/:id/versions/:version/approvals',
      input: exactly.extend({ bench: nameSchema.optional() }),
      output: outlineSchema,
      run: (caller, { bench, ...which }) =>
        this.change(caller, which, (version) => this.approvals.withdraw(caller, version, bench)),
    }),
    operation({
      name: 'lock_sequence',
      description: 'Make this approved version the last, and the only one that runs.',
      permission: 'person',
      route: 'PUT /sequences/:id/versions/:version/lock',
      input: exactly,
      output: outlineSchema,
      run: (caller, which) => this.change(caller, which, (version) => this.sequences.lock(caller, version)),
    }),
    operation({
      name: 'unlock_sequence',
      description: 'Let a locked sequence be edited again.',
      permission: 'admin-person',
      route: 'DELETE /sequences/:id/versions/:version/lock',
      input: exactly,
      output: outlineSchema,
      run: (caller, which) =>
        this.change(caller, which, ({ sequenceId }) => this.sequences.unlock(sequenceId)),
    }),
  ];

  constructor(
    private readonly sequences: Sequences,
    private readonly reviews: Reviews,
    private readonly approvals: Approvals,
    private readonly runs: Runs,
    private readonly addresses: Addresses,
  ) {}

  private reviewsOf(caller: Caller, sequence: Sequence, bench?: string, version?: Version): Review[] {
    if (bench !== undefined) return [this.reviews.on(caller, sequence, bench)];
    return this.reviews.likely(
      caller,
      sequence,
      version?.approvals.map((approval) => approval.bench),
    );
  }

  private async change(
    caller: Caller,
    { id, version }: z.output<typeof exactly>,
    act: (version: Version) => Promise<void>,
  ): Promise<z.input<typeof outlineSchema>> {
    await act(await this.sequences.find(id, version));
    return this.outline(caller, await this.sequences.find(id, version));
  }

  private outline(caller: Caller, version: VersionOutline): z.input<typeof outlineSchema> {
    const approvals = version.approvals.filter(({ bench }) => this.runs.mayRead(caller, bench));
    return { ...version, id: version.sequenceId, state: stateOf(version), approvals };
  }

  private show(caller: Caller, version: Version, reviews: Review[]): z.input<typeof draftSchema> {
    const sequence = this.sequences.read(version.yaml);
    const approvalOn = (review: Review) =>
      approvalFor(version, review)
        ? 'holds'
        : version.approvals.some(({ benchId }) => benchId === review.bench.id)
          ? 'outdated'
          : undefined;
    return {
      ...this.outline(caller, version),
      url: `${this.addresses.url}/sequences/${version.sequenceId}?version=${version.version}`,
      reviews: reviews.map((review) => ({ ...shownReview(sequence, review), approval: approvalOn(review) })),
    };
  }
}

function shownReview(sequence: Sequence, review: Review): z.input<typeof reviewSchema> {
  const { bench, problems, steps, devices } = review;
  const notes = problems.length > 0 ? [] : reviewNotes(sequence, steps);
  return { bench: bench.name, problems, notes, devices: versionsOf(devices), basis: basisHash(review) };
}
