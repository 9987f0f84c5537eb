import { Injectable } from '@nestjs/common';
import { z } from 'zod';
import { sha256Schema } from '#contracts/artifacts';
import { DRAFT_LIMITS } from '#contracts/limits';
import { textSchema } from '#contracts/names';
import { publicToolName } from '#rules/tool-names';
import { Addresses } from '../addresses.js';
import type { Caller } from '../identity/caller.js';
import { DRAFT_EFFECTS, effectOn } from '../profiles/draft-effect.js';
import { ProfileDrafts } from '../profiles/profile-drafts.js';
import { reviewProfile } from '../profiles/review-profile.js';
import { aboutSchema, reviewedToolSchema, reviewSchema, type Reviewed } from '../profiles/review.js';
import { DraftState, type ProfileDraft } from '../storage/generated/client.js';
import { BenchView } from './bench-view.js';
import { addressOf } from '../catalog/target-resolver.js';
import { idSchema, operation, type Feature } from './operation.js';

const identified = z.strictObject({ id: idSchema });
const withReason = identified.extend({ reason: textSchema(1000).optional() });

const draftSchema = z.object({
  id: z.string(),
  key: z.string(),
  sha256: z.string(),
  state: z.enum(DraftState),
  about: aboutSchema,
  user: z.string().describe('Who drafted it.'),
  createdAt: z.date(),
  decidedBy: z.string().nullable(),
  decidedAt: z.date().nullable(),
  reason: z.string().nullable(),
});

const affectedSchema = z
  .array(z.object({ id: z.string(), identity: z.string(), kind: z.string(), effect: z.enum(DRAFT_EFFECTS) }))
  .describe('What its approval does to the instruments that you can see.');

@Injectable()
export class ProfileOperations implements Feature {
  readonly operations = [
    operation({
      name: 'draft_profile',
      description:
        'Offer a YAML profile that gives a SCPI instrument typed tools; the prompt write_profile has the format. It does nothing until an admin approves it at review_url. Fix any remarks and draft it again first.',
      permission: 'writer',
      route: 'POST /profile-drafts',
      tool: true,
      input: z.strictObject({ yaml: z.string().max(DRAFT_LIMITS.characters).describe('The whole profile.') }),
      output: draftSchema.pick({ id: true, key: true, sha256: true, state: true }).extend({
        review_url: z.string(),
        remarks: z.array(z.string()),
        tools: z.array(reviewedToolSchema.pick({ name: true, risk: true, dangerousAtTimes: true })),
        instruments: affectedSchema,
      }),
      run: async (caller, { yaml }) => {
        const { instruments, ...reviewed } = await this.review(caller, yaml);
        const draft = await this.drafts.add(caller, { ...reviewed, yaml });
        const { tools, remarks } = reviewed.review;
        return {
          ...draft,
          review_url: `${this.addresses.url}/profiles/${draft.id}`,
          remarks,
          tools: tools
            .filter(({ partOf }) => !partOf)
            .map((tool) => ({ ...tool, name: publicToolName(draft.key, tool.name) })),
          instruments,
        };
      },
    }),
    operation({
      name: 'list_profile_drafts',
      description: 'List the drafts of profiles, whatever has become of them, the newest first.',
      permission: 'user',
      route: 'GET /profile-drafts',
      input: z.strictObject({}),
      output: z.object({ drafts: z.array(draftSchema) }),
      run: async () => ({ drafts: (await this.drafts.list()).map(shown) }),
    }),
    operation({
      name: 'get_profile_draft',
      description:
        "Show a draft's text, all that it would have an edge do, and the profile that it replaces.",
      permission: 'user',
      route: 'GET /profile-drafts/:id',
      input: identified,
      output: draftSchema.extend({
        yaml: z.string(),
        review: reviewSchema,
        instruments: affectedSchema,
        replaces: z
          .object({ origin: z.enum(['approved', 'built-in']), sha256: z.string(), yaml: z.string() })
          .optional(),
      }),
      run: async (caller, { id }) => {
        const draft = await this.drafts.find(id);
        const { review, instruments } = await this.review(caller, draft.yaml);
        return {
          ...shown(draft),
          yaml: draft.yaml,
          review,
          instruments,
          replaces: await this.drafts.rivalOf(draft),
        };
      },
    }),
    operation({
      name: 'approve_profile',
      description: 'Put exactly this text in force on every bench.',
      permission: 'admin-person',
      route: 'POST /profile-drafts/:id/approve',
      input: identified.extend({
        sha256: sha256Schema.describe('Of the text that you reviewed.'),
        replaces: sha256Schema.optional().describe('Of the approved profile with its key, if there is one.'),
      }),
      output: draftSchema,
      run: async (caller, { id, ...seen }) => shown(await this.drafts.approve(caller, id, seen)),
    }),
    operation({
      name: 'reject_profile',
      description: 'Turn down a pending draft.',
      permission: 'admin',
      route: 'POST /profile-drafts/:id/reject',
      input: withReason,
      output: draftSchema,
      run: async (caller, { id, reason }) => shown(await this.drafts.close(caller, id, 'rejected', reason)),
    }),
    operation({
      name: 'withdraw_profile',
      description:
        'Take an approved profile off every bench. Its instruments may fall back to one with wider ranges.',
      permission: 'admin-person',
      route: 'POST /profile-drafts/:id/withdraw',
      input: withReason,
      output: draftSchema,
      run: async (caller, { id, reason }) => shown(await this.drafts.close(caller, id, 'withdrawn', reason)),
    }),
  ];

  constructor(
    private readonly drafts: ProfileDrafts,
    private readonly view: BenchView,
    private readonly addresses: Addresses,
  ) {}

  private async review(
    caller: Caller,
    yaml: string,
  ): Promise<Reviewed & { instruments: z.input<typeof affectedSchema> }> {
    const devices = this.view.devicesVisibleTo(caller);
    const identities = devices.flatMap(({ device }) => device.instrument?.identity || []);
    const reviewed = await reviewProfile({ yaml, identities });
    const instruments = devices.flatMap((placed) => {
      const { kind, instrument } = placed.device;
      const effect = effectOn(placed.device, reviewed);
      return effect && instrument
        ? { id: addressOf(placed), identity: instrument.identity, kind, effect }
        : [];
    });
    return { ...reviewed, instruments };
  }
}

function shown(draft: Omit<ProfileDraft, 'yaml'>): z.input<typeof draftSchema> {
  return { ...draft, about: aboutSchema.parse(JSON.parse(draft.about)) };
}
