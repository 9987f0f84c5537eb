import { hkdfSync, randomUUID } from 'node:crypto';
import { existsSync, linkSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { BenchgateError } from '#contracts/errors';
import type { GatewayConfig } from '../config.js';

export function secretPath({ settings }: GatewayConfig): string {
  return join(settings.dataDir, 'secret');
}

export function findSecret(config: GatewayConfig): string | undefined {
  const path = secretPath(config);
  return (
    config.settings.BENCHGATE_SECRET ?? (existsSync(path) ? readFileSync(path, 'utf8') : undefined)
  )?.trim();
}

/** For a command that works on a gateway that has run before. */
export function requireSecret(config: GatewayConfig): string {
  const secret = findSecret(config);
  if (secret !== undefined) return secret;
  throw new BenchgateError(
    'invalid_config',
    `${config.settings.dataDir} is no gateway's data folder. Give the gateway's own --data-dir.`,
  );
}

/** Gives the one that counts. Of replicas that share a folder the first wins, and none reads half a file. */
export function storeSecret(config: GatewayConfig, secret: string): string {
  const path = secretPath(config);
  const draft = `${path}.${randomUUID()}`;
  writeFileSync(draft, secret, { mode: 0o600, flush: true });
  try {
    linkSync(draft, path);
  } catch (error) {
    if (!existsSync(path)) throw error;
  } finally {
    rmSync(draft);
  }
  return requireSecret(config);
}

/** The same on every replica, and different for each purpose. */
export function deriveKey(secret: string, purpose: string): Buffer {
  return Buffer.from(hkdfSync('sha256', secret, 'benchgate', purpose, 32));
}
