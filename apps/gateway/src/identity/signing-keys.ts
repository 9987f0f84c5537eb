import { createPrivateKey, createPublicKey, generateKeyPairSync, type KeyObject } from 'node:crypto';
import { Injectable, type OnModuleInit } from '@nestjs/common';
import { createLocalJWKSet, jwtVerify, SignJWT, type JSONWebKeySet, type JWTPayload } from 'jose';
import { GRANT } from '#contracts/grants';
import { EventBus } from '../events/event-bus.js';
import { Database } from '../storage/database.js';
import type { SigningKey } from '../storage/generated/client.js';
import { Mirror, type Transaction } from '../storage/mirror.js';
import { Vault } from '../storage/vault.js';

export const LONGEST_JWT_MS = 15 * 60_000;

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
        for (const { retiredAt } of rows) {
          const left = retiredAt ? retiredAt.getTime() + LONGEST_JWT_MS - Date.now() : -1;
          if (left >= 0) setTimeout(() => events.emit('signingKeysChanged'), left + 1000).unref();
        }
      },
    );
  }

  /** A retired key stays until everything that it signed has expired. */
  get jwks(): JSONWebKeySet {
    const live = [...this.keys.values()].filter(
      ({ retiredAt }) => !retiredAt || retiredAt.getTime() + LONGEST_JWT_MS > Date.now(),
    );
    const keys = live.map(({ id, privateKey }) => ({
      ...createPublicKey(privateKey).export({ format: 'jwk' }),
      kid: id,
      alg: GRANT.algorithm,
      use: 'sig',
    }));
    return { keys };
  }

  get current(): UnsealedKey {
    const key = [...this.keys.values()].findLast(({ retiredAt }) => !retiredAt);
    if (!key) throw new Error('There is no signing key');
    return key;
  }

  sign(
    type: string,
    audience: string,
    expiresAt: number,
    { iss = this.issuer, ...claims }: JWTPayload,
  ): Promise<string> {
    const key = this.current;
    return new SignJWT(claims)
      .setProtectedHeader({ alg: GRANT.algorithm, typ: type, kid: key.id })
      .setIssuer(iss)
      .setAudience(audience)
      .setIssuedAt()
      .setExpirationTime(new Date(expiresAt))
      .sign(key.privateKey);
  }

  async verify(
    jwt: string,
    type: string,
    { issuer, audience }: { issuer: string; audience: string },
  ): Promise<JWTPayload> {
    const options = {
      algorithms: [GRANT.algorithm],
      typ: type,
      issuer,
      audience,
      requiredClaims: ['exp'],
    };
    return (await jwtVerify(jwt, createLocalJWKSet(this.jwks), options)).payload;
  }

  /** Resolves with the new key's id. */
  rotate(): Promise<string> {
    return this.mirror.change(async (transaction) => {
      await transaction.signingKey.updateMany({
        where: { retiredAt: null },
        data: { retiredAt: new Date() },
      });
      return (await this.create(transaction)).id;
    });
  }

  async onModuleInit(): Promise<void> {
    this.issuer = `urn:benchgate:${await this.vault.installationId()}`;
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
