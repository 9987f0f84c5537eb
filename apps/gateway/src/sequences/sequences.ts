import { hash } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import { LRUCache } from 'lru-cache';
import { isEntryId } from '#contracts/entry-id';
import { BenchgateError } from '#contracts/errors';
import { SEQUENCE_LIMITS } from '#contracts/limits';
import { recordedText } from '#contracts/recorded-text';
import { readSequence } from '#sequences/read-sequence';
import type { Sequence } from '#sequences/sequence';
import { EventBus } from '../events/event-bus.js';
import { mayWrite, type Caller } from '../identity/caller.js';
import { Database } from '../storage/database.js';
import type {
  Prisma,
  Sequence as SequenceRow,
  SequenceApproval,
  SequenceVersion,
} from '../storage/generated/client.js';
import { Mirror, type Transaction } from '../storage/mirror.js';

const IN_FORCE = { where: { withdrawnBy: null }, orderBy: { id: 'asc' } } as const;

/** One version, with its sequence and the approvals that are in force. */
export type Version = SequenceVersion & { sequence: SequenceRow; approvals: SequenceApproval[] };
export type VersionOutline = Omit<Version, 'yaml'>;

export function stateOf({ sequence, version, approvals }: VersionOutline): 'draft' | 'approved' | 'locked' {
  if (approvals.length === 0) return 'draft';
  return sequence.lockedBy !== null && version === sequence.latest ? 'locked' : 'approved';
}

/** The team's test sequences. A version never changes: an edit is the next one, and starts as a draft. */
@Injectable()
export class Sequences {
  private readonly parsed = new LRUCache<string, Sequence>({
    maxSize: 4 * SEQUENCE_LIMITS.steps,
    sizeCalculation: ({ steps }) => steps.length + 100,
  });

  constructor(
    private readonly database: Database,
    private readonly mirror: Mirror,
    private readonly events: EventBus,
  ) {}

  read(yaml: string): Sequence {
    const key = hash('sha256', yaml);
    const sequence = this.parsed.get(key) ?? readSequence(yaml);
    this.parsed.set(key, sequence);
    return sequence;
  }

  /** Of the sequence `id`, or else of the one with that name. The same text again makes no new version. */
  async draft({ user, client }: Caller, yaml: string, id?: string): Promise<Version> {
    const { name } = this.read(yaml);
    const [key, sha256] = [name.toLowerCase(), hash('sha256', yaml)];
    const edited = id === undefined ? undefined : (await this.find(id)).sequenceId;
    const made = await this.change(async ({ sequence, sequenceVersion }) => {
      const namesake = await sequence.findUnique({ where: { key } });
      if (edited && namesake && namesake.id !== edited)
        throw new BenchgateError(
          'conflict',
          `Another sequence is called ${JSON.stringify(namesake.name)}. Choose another name.`,
        );
      const known = edited ? await sequence.findUniqueOrThrow({ where: { id: edited } }) : namesake;
      if (
        known &&
        (await sequenceVersion.count({ where: { sequenceId: known.id, version: known.latest, sha256 } })) > 0
      )
        return known;
      if (known?.lockedBy)
        throw new BenchgateError(
          'forbidden',
          `${known.lockedBy} has locked ${JSON.stringify(known.name)}. Draft it under another name, or ask an admin to unlock it.`,
        );
      if ((await sequenceVersion.count()) >= SEQUENCE_LIMITS.versions)
        throw new BenchgateError(
          'limit_exceeded',
          `The gateway has ${SEQUENCE_LIMITS.versions} versions of sequences.`,
        );
      const data = { name, key, latest: (known?.latest ?? 0) + 1 };
      const row = await (known
        ? sequence.update({ where: { id: known.id }, data })
        : sequence.create({ data }));
      await sequenceVersion.create({
        data: {
          sequenceId: row.id,
          version: row.latest,
          name,
          yaml,
          sha256,
          user: user.name,
          client: client && recordedText(client),
        },
        select: { version: true },
      });
      return row;
    });
    return this.find(made.id, made.latest);
  }

  /** By its id or its name. Without `version`, the latest. */
  async find(reference: string, version?: number): Promise<Version> {
    const key = recordedText(reference.trim().toLowerCase().replace(/\s+/g, ' '));
    const found = await this.database.prisma.sequenceVersion.findFirst({
      where: { sequence: isEntryId(key) ? { id: key } : { key }, version },
      include: { sequence: true, approvals: IN_FORCE },
      orderBy: { version: 'desc' },
    });
    if (found) return found;
    const which = version === undefined ? '' : ` with a version ${version}`;
    throw new BenchgateError(
      'not_found',
      `There is no sequence ${JSON.stringify(reference)}${which}. list_sequences shows them.`,
    );
  }

  /** Newest first. */
  versionsOf(sequenceId: string, limit: number): Promise<VersionOutline[]> {
    return this.outlines({ sequenceId }, limit);
  }

  /** The latest version of each, in order of name. */
  async list(limit: number, offset: number): Promise<{ total: number; latest: VersionOutline[] }> {
    const { sequence } = this.database.prisma;
    const rows = await sequence.findMany({ orderBy: { key: 'asc' }, take: limit, skip: offset });
    const latest = await this.outlines(
      { OR: rows.map(({ id, latest }) => ({ sequenceId: id, version: latest })) },
      limit,
    );
    return {
      total: await sequence.count(),
      latest: latest.sort((a, b) => (a.sequence.key < b.sequence.key ? -1 : 1)),
    };
  }

  /** Only its latest version, and only once that is approved. */
  lock(caller: Caller, { sequenceId: id, version }: Version): Promise<void> {
    if (!mayWrite(caller)) throw new BenchgateError('forbidden', 'A viewer cannot lock a sequence.');
    const { user } = caller;
    return this.change(async ({ sequence, sequenceApproval }) => {
      if ((await sequenceApproval.count({ where: { sequenceId: id, version, withdrawnBy: null } })) === 0)
        throw new BenchgateError('not_approved', `Version ${version} is a draft. Approve it first.`);
      const { count } = await sequence.updateMany({
        where: { id, latest: version },
        data: { lockedBy: user.name },
      });
      if (count === 0) throw new BenchgateError('conflict', `Version ${version} is no longer the latest.`);
    });
  }

  async unlock(id: string): Promise<void> {
    await this.change(({ sequence }) => sequence.update({ where: { id }, data: { lockedBy: null } }));
  }

  async change<T>(work: (transaction: Transaction) => Promise<T>): Promise<T> {
    const result = await this.mirror.change(work);
    this.events.emit('listChanged', 'sequences');
    return result;
  }

  private outlines(where: Prisma.SequenceVersionWhereInput, take: number): Promise<VersionOutline[]> {
    return this.database.prisma.sequenceVersion.findMany({
      where,
      omit: { yaml: true },
      include: { sequence: true, approvals: IN_FORCE },
      orderBy: { version: 'desc' },
      take,
    });
  }
}
