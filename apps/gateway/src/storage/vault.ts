import { randomBytes, randomUUID } from 'node:crypto';
import { CompactEncrypt, compactDecrypt } from 'jose';
import { BenchgateError } from '#contracts/errors';
import type { GatewayConfig } from '../config.js';
import type { Database } from './database.js';
import { deriveKey, findSecret, secretPath, storeSecret } from './secret.js';

/** Keeps private keys in the database, sealed with a secret that is not in it. */
export class Vault {
  private readonly secretPath: string;
  private readonly secret: string;

  constructor(
    config: GatewayConfig,
    private readonly database: Database,
  ) {
    this.secretPath = secretPath(config);
    this.secret = findSecret(config) ?? storeSecret(config, randomBytes(32).toString('base64url'));
  }

  derivedKey(purpose: string): Buffer {
    return deriveKey(this.secret, purpose);
  }

  seal(text: string): Promise<string> {
    return new CompactEncrypt(Buffer.from(text))
      .setProtectedHeader({ alg: 'dir', enc: 'A256GCM' })
      .encrypt(this.derivedKey('vault'));
  }

  async unseal(sealed: string): Promise<string> {
    try {
      return Buffer.from((await compactDecrypt(sealed, this.derivedKey('vault'))).plaintext).toString();
    } catch {
      throw new BenchgateError(
        'invalid_config',
        `This database's keys were sealed with another secret. Use the --data-dir that first started it, copy that folder's "secret" file to ${this.secretPath}, or put its content in BENCHGATE_SECRET.`,
      );
    }
  }

  /** Tells this database from any other. */
  installationId(): Promise<string> {
    return this.keep('installation', randomUUID);
  }

  /** The stored value. The first replica to ask makes it. */
  async keep(name: string, make: () => Promise<string> | string): Promise<string> {
    const { secret } = this.database.prisma;
    if (!(await secret.findUnique({ where: { name } }))) {
      await secret.createMany({
        data: { name, sealed: await this.seal(await make()) },
        skipDuplicates: true,
      });
    }
    return this.unseal((await secret.findUniqueOrThrow({ where: { name } })).sealed);
  }
}
