import {
  createPrivateKey,
  createPublicKey,
  generateKeyPairSync,
  randomUUID,
  type KeyObject,
} from 'node:crypto';
import { Injectable, type OnModuleInit } from '@nestjs/common';
import { SignJWT, type JSONWebKeySet, type JWTPayload } from 'jose';
import { GRANT } from '#contracts/grants';
import { EventBus } from '../events/event-bus.js';
import { Database } from '../storage/database.js';
import type { SigningKey } from '../storage/generated/client.js';
import { Mirror, type Transaction } from '../storage/mirror.js';
import { Vault } from '../storage/vault.js';

type UnsealedKey = SigningKey & { privateKey: KeyObject };

/** The keys that sign this gateway's JWTs. */
@Injectable()
export class SigningKeys implements OnModuleInit {
  issuer = '';
  private readonly keys = new Map<string, UnsealedKey>();

  constructor(
    { prisma }: Database,
    events: EventBus,
    private readonly mirror: Mirror,
    private readonly vault: Vault,
  ) {
    mirror.follow(
      'signing_keys',
      async (changed) =>
        Promise.all((await prisma.signingKey.findMany(changed)).map((row) => this.unseal(row))),
      (rows) => {
        for (const row of rows) this.keys.set(row.id, row);
        events.emit('signingKeysChanged');
      },
    );
  }

  get jwks(): JSONWebKeySet {
    const keys = [...this.keys.values()].map(({ id, privateKey }) => ({
      ...createPublicKey(privateKey).export({ format: 'jwk' }),
      kid: id,
      alg: GRANT.algorithm,
      use: 'sig',
    }));
    return { keys };
  }

  sign(type: string, audience: string, expiresAt: number, claims: JWTPayload): Promise<string> {
    const key = [...this.keys.values()].findLast(({ retiredAt }) => !retiredAt);
    if (!key) throw new Error('There is no signing key');
    return new SignJWT(claims)
      .setProtectedHeader({ alg: GRANT.algorithm, typ: type, kid: key.id })
      .setIssuer(this.issuer)
      .setAudience(audience)
      .setIssuedAt()
      .setExpirationTime(new Date(expiresAt))
      .sign(key.privateKey);
  }

  async onModuleInit(): Promise<void> {
    this.issuer = await this.vault.keep('issuer', () => `urn:benchgate:${randomUUID()}`);
    if (this.keys.size > 0) return;
    await this.mirror.change(async (transaction) => {
      if ((await transaction.signingKey.count()) === 0) await this.create(transaction);
    });
  }

  private async create(transaction: Transaction): Promise<SigningKey> {
    const pem = generateKeyPairSync('ed25519').privateKey.export({ type: 'pkcs8', format: 'pem' }).toString();
    return transaction.signingKey.create({ data: { sealed: await this.vault.seal(pem) } });
  }

  private async unseal(row: SigningKey): Promise<UnsealedKey> {
    return { ...row, privateKey: createPrivateKey(await this.vault.unseal(row.sealed)) };
  }
}
