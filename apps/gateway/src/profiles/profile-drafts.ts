import { Injectable } from '@nestjs/common';
import { BenchgateError } from '#contracts/errors';
import { DRAFT_LIMITS } from '#contracts/limits';
import type { Caller } from '../identity/caller.js';
import { Database } from '../storage/database.js';
import type { DraftState, ProfileDraft } from '../storage/generated/client.js';
import { Mirror, type Transaction } from '../storage/mirror.js';
import { ApprovedProfiles } from './approved-profiles.js';
import { builtInProfiles, type LabProfile } from './built-in-profiles.js';

const OPEN: DraftState[] = ['pending', 'approved'];

/** What a person had before them when they approved a draft. */
interface Seen {
  sha256: string;
  /** The approved profile that it was compared with. */
  replaces?: string;
}

/** Profiles that were offered to the lab. Only `approve` lets one reach an edge. */
@Injectable()
export class ProfileDrafts {
  constructor(
    private readonly database: Database,
    private readonly mirror: Mirror,
    private readonly approved: ApprovedProfiles,
  ) {}

  /** It takes the place of its author's pending draft of that key. The same text again makes no new one. */
  add(caller: Caller, { key, sha256, yaml, about }: LabProfile): Promise<ProfileDraft> {
    const user = caller.user.name;
    return this.mirror.change(async (transaction) => {
      const { profileDraft } = transaction;
      const same = await profileDraft.findFirst({ where: { sha256, state: { in: OPEN } } });
      if (same) return same;
      await profileDraft.updateMany({
        where: { key, user, state: 'pending' },
        data: decision(caller, 'replaced'),
      });
      const pending = await profileDraft.findMany({ where: { state: 'pending' }, select: { user: true } });
      const own = pending.filter((draft) => draft.user === user);
      if (pending.length >= DRAFT_LIMITS.pending || own.length >= DRAFT_LIMITS.pendingPerUser)
        throw new BenchgateError(
          'limit_exceeded',
          `${pending.length} drafts wait for review, ${own.length} of them yours. An admin has to approve or reject some first.`,
        );
      await forgetOldest(transaction);
      return profileDraft.create({ data: { key, sha256, yaml, about: JSON.stringify(about), user } });
    });
  }

  /** The newest first. */
  list(): Promise<Omit<ProfileDraft, 'yaml'>[]> {
    return this.database.prisma.profileDraft.findMany({ omit: { yaml: true }, orderBy: { id: 'desc' } });
  }

  async find(id: string, { profileDraft }: Transaction = this.database.prisma): Promise<ProfileDraft> {
    const draft = await profileDraft.findUnique({ where: { id } });
    if (draft) return draft;
    throw new BenchgateError('not_found', `There is no profile draft ${id}.`);
  }

  /** The profile that has its key when it is not in force itself. */
  async rivalOf({
    id,
    key,
  }: ProfileDraft): Promise<(LabProfile & { origin: 'approved' | 'built-in' }) | undefined> {
    const approved = this.approved.all.find((other) => other.key === key && other.id !== id);
    if (approved) return { ...approved, origin: 'approved' };
    const builtIn = (await builtInProfiles()).find((other) => other.key === key);
    return builtIn && { ...builtIn, origin: 'built-in' };
  }

  approve(caller: Caller, id: string, seen: Seen): Promise<ProfileDraft> {
    return this.mirror.change(async (transaction) => {
      const { profileDraft } = transaction;
      const { key, sha256 } = await this.findIn('pending', id, transaction);
      if (sha256 !== seen.sha256)
        throw new BenchgateError('conflict', "That is not the hash of this draft's text. Review it again.");
      const former = await profileDraft.findFirst({ where: { key, state: 'approved' } });
      if (former?.sha256 !== seen.replaces)
        throw new BenchgateError(
          'conflict',
          `The approved profile ${key} is not the one that this draft was compared with. Review it again.`,
        );
      if (former) await profileDraft.update({ where: { id: former.id }, data: decision(caller, 'replaced') });
      if ((await profileDraft.count({ where: { state: 'approved' } })) >= DRAFT_LIMITS.approved)
        throw new BenchgateError(
          'limit_exceeded',
          `${DRAFT_LIMITS.approved} profiles are approved. Withdraw some.`,
        );
      return profileDraft.update({ where: { id }, data: decision(caller, 'approved') });
    });
  }

  close(caller: Caller, id: string, state: 'rejected' | 'withdrawn', reason?: string): Promise<ProfileDraft> {
    return this.mirror.change(async (transaction) => {
      await this.findIn(state === 'rejected' ? 'pending' : 'approved', id, transaction);
      return transaction.profileDraft.update({ where: { id }, data: { ...decision(caller, state), reason } });
    });
  }

  private async findIn(state: DraftState, id: string, transaction: Transaction): Promise<ProfileDraft> {
    const draft = await this.find(id, transaction);
    if (draft.state === state) return draft;
    throw new BenchgateError('conflict', `This draft of ${draft.key} is ${draft.state}, not ${state}.`);
  }
}

function decision(
  { user }: Caller,
  state: DraftState,
): Pick<ProfileDraft, 'state' | 'decidedBy' | 'decidedAt'> {
  return { state, decidedBy: user.name, decidedAt: new Date() };
}

/** The history keeps the text of every draft. */
async function forgetOldest({ profileDraft }: Transaction): Promise<void> {
  const oldest = await profileDraft.findMany({
    where: { state: { notIn: OPEN } },
    select: { id: true },
    orderBy: { revision: 'desc' },
    skip: DRAFT_LIMITS.closedKept,
  });
  await profileDraft.deleteMany({ where: { id: { in: oldest.map(({ id }) => id) } } });
}
