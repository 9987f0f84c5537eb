import { createPublicKey } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import { BenchgateError } from '#contracts/errors';
import { encodeJoinToken } from '#contracts/join-token';
import type { EnrolRequest, EnrolResponse } from '#contracts/link';
import { Addresses } from '../addresses.js';
import { AuditLog } from '../audit/audit-log.js';
import { CertificateAuthority } from '../identity/certificate-authority.js';
import { hashOf, newSecret } from '../identity/secrets.js';
import { SigningKeys } from '../identity/signing-keys.js';
import { Database } from '../storage/database.js';
import { Mirror } from '../storage/mirror.js';

const JOIN_WITHIN_MS = 24 * 60 * 60_000;

/** How a bench PC comes to be trusted: an admin makes a join token, and the edge trades it for its key. */
@Injectable()
export class Enrolment {
  constructor(
    private readonly database: Database,
    private readonly mirror: Mirror,
    private readonly addresses: Addresses,
    private readonly authority: CertificateAuthority,
    private readonly signingKeys: SigningKeys,
    private readonly audit: AuditLog,
  ) {}

  /** With `replace`, an enrolled bench keeps its name and history, and its present key stops working. */
  async invite(
    name: string,
    { replace }: { replace: boolean },
  ): Promise<{ joinToken: string; expiresAt: Date }> {
    const { secret, hash } = newSecret('join');
    const join = { joinHash: hash, joinExpiresAt: new Date(Date.now() + JOIN_WITHIN_MS), publicKey: null };
    await this.mirror.change(async ({ bench }) => {
      const existing = await bench.findFirst({ where: { name, removedAt: null } });
      if (existing?.publicKey && !replace) {
        throw new BenchgateError(
          'conflict',
          `Bench ${name} has already joined. Add --replace to give it a new PC or key.`,
        );
      }
      await (existing
        ? bench.update({ where: { id: existing.id }, data: join })
        : bench.create({ data: { name, ...join } }));
    });
    const joinToken = encodeJoinToken({
      address: this.addresses.link,
      secret,
      ca: this.authority.certificate,
    });
    return { joinToken, expiresAt: join.joinExpiresAt };
  }

  async enrol({ joinSecret, benchName, publicKey }: EnrolRequest): Promise<EnrolResponse> {
    const where = { joinHash: hashOf(joinSecret), removedAt: null };
    // Checked before the lock, so that a stranger cannot hold up other changes.
    if (!(await this.database.prisma.bench.findUnique({ where })))
      throw refused('is unknown here, or was replaced');
    const key = createPublicKey(publicKey);
    if (key.asymmetricKeyType !== 'ed25519')
      throw new BenchgateError('invalid_arguments', "An edge's key must be Ed25519.");
    const pem = key.export({ type: 'spki', format: 'pem' }).toString();

    const { id } = await this.mirror.change(async (transaction) => {
      const bench = await transaction.bench.findUniqueOrThrow({ where });
      if (bench.name !== benchName)
        throw refused(`is for bench ${bench.name}, but bench.yaml names ${benchName}`);
      // The same request again, after a lost answer.
      if (bench.publicKey === pem) return bench;
      if (bench.publicKey) throw refused('has already been used');
      if (bench.joinExpiresAt < new Date()) throw refused('has expired');
      return transaction.bench.update({ where, data: { publicKey: pem } });
    });
    this.audit.note({ via: 'edge' }, 'enrol_bench', { bench: benchName });
    return { edgeId: id, issuer: this.signingKeys.issuer };
  }
}

function refused(reason: string): BenchgateError {
  return new BenchgateError(
    'unauthenticated',
    `The join token ${reason}. "benchgate bench add" makes another.`,
  );
}
