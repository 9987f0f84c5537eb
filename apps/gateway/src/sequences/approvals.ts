import { Injectable } from '@nestjs/common';
import { BenchgateError } from '#contracts/errors';
import { Catalog } from '../catalog/catalog.js';
import { GatewayConfig } from '../config.js';
import { hasAdminScope, type Caller } from '../identity/caller.js';
import { AccessPolicy } from '../policy/access-policy.js';
import type { SequenceApproval } from '../storage/generated/client.js';
import type { Transaction } from '../storage/mirror.js';
import { basisHash, cannotRunOn, Reviews, type Review } from './reviews.js';
import { Sequences, type Version } from './sequences.js';

/** The approval that holds for a bench as it is now. */
export function approvalFor(
  { approvals }: Version,
  { bench, basis, problems }: Review,
): SequenceApproval | undefined {
  return problems.length > 0
    ? undefined
    : approvals.find((each) => each.benchId === bench.id && each.basis === basis);
}

/** A person's yes to one version, on named benches with the profiles and apps that they have now. */
@Injectable()
export class Approvals {
  constructor(
    private readonly config: GatewayConfig,
    private readonly sequences: Sequences,
    private readonly reviews: Reviews,
    private readonly catalog: Catalog,
    private readonly policy: AccessPolicy,
  ) {}

  /** Nobody approves what they could not run themselves, or on a bench that has changed since they looked. */
  async approve(
    caller: Caller,
    version: Version,
    benches: { bench: string; basis: string }[],
  ): Promise<void> {
    const sequence = this.sequences.read(version.yaml);
    const rows = benches.map(({ bench: name, basis: seen }) => {
      const review = this.reviews.on(caller, sequence, name);
      const { bench, basis, problems } = review;
      if (problems.length > 0) throw cannotRunOn(review);
      if (basisHash(review) !== seen)
        throw new BenchgateError(
          'conflict',
          `A profile, an app or a setting on ${name} has changed since you looked. Review it again.`,
        );
      if (!this.catalog.mayOperate(caller, bench))
        throw new BenchgateError('forbidden', `You may not write to ${name}, so you cannot approve for it.`);
      for (const target of this.reviews.targetsOf(review, (each) => each.asDangerous ?? each))
        this.policy.assertAllowed(caller, target);
      return {
        sequenceId: version.sequenceId,
        version: version.version,
        benchId: bench.id,
        bench: bench.name,
        basis,
        user: caller.user.name,
      };
    });
    await this.sequences.change(async (transaction) => {
      await this.assertSecondPerson(transaction, caller, version);
      const replaced = {
        sequenceId: version.sequenceId,
        version: version.version,
        benchId: { in: rows.map(({ benchId }) => benchId) },
        withdrawnBy: null,
      };
      await transaction.sequenceApproval.updateMany({
        where: replaced,
        data: { withdrawnBy: caller.user.name },
      });
      await transaction.sequenceApproval.createMany({ data: rows });
    });
  }

  /** A run that has begun goes on. */
  async withdraw(caller: Caller, { approvals }: Version, bench?: string): Promise<void> {
    const chosen = approvals.filter((each) => (bench ?? each.bench) === each.bench);
    if (chosen.length === 0) throw new BenchgateError('not_found', 'That version has no such approval.');
    const others = chosen.find(({ user }) => user !== caller.user.name);
    if (others && !hasAdminScope(caller))
      throw new BenchgateError('forbidden', `That approval is for ${others.user} or an admin to withdraw.`);
    const where = { id: { in: chosen.map(({ id }) => id) } };
    await this.sequences.change(({ sequenceApproval }) =>
      sequenceApproval.updateMany({ where, data: { withdrawnBy: caller.user.name } }),
    );
  }

  /** Whoever has had a hand in it since it was last approved counts, or a colleague's trivial edit would do. */
  private async assertSecondPerson(
    { sequenceVersion }: Transaction,
    { user }: Caller,
    { sequenceId, version }: Version,
  ): Promise<void> {
    if (!this.config.settings.BENCHGATE_SECOND_APPROVER) return;
    const approved = await sequenceVersion.findFirst({
      where: { sequenceId, version: { lt: version }, approvals: { some: { withdrawnBy: null } } },
      select: { version: true },
      orderBy: { version: 'desc' },
    });
    const own = await sequenceVersion.count({
      where: { sequenceId, user: user.name, version: { gt: approved?.version ?? 0, lte: version } },
    });
    if (own > 0)
      throw new BenchgateError(
        'forbidden',
        'You or your AI drafted this, and this lab has a second person approve.',
      );
  }
}
