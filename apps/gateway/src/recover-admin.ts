import { NestFactory } from '@nestjs/core';
import { Addresses } from './addresses.js';
import { GatewayConfig } from './config.js';
import { FirstUsers, type Seed, type Seeded } from './identity/first-users.js';
import { IdentityModule } from './identity/identity.module.js';
import { ReplicasModule } from './replicas/replicas.module.js';
import { Database } from './storage/database.js';
import { requireSecret } from './storage/secret.js';
import { StorageModule } from './storage/storage.module.js';
import { Vault } from './storage/vault.js';

/** Lets an admin back in. Access to the gateway's database and secret is the proof of authority. */
export async function recoverAdmin(dataDir: string, admin: Seed): Promise<Seeded> {
  const config = new GatewayConfig({ dataDir }, process.env);
  requireSecret(config);
  await using opened = new AsyncDisposableStack();
  const database = opened.adopt(await Database.open(config), (open) => open.close());
  const vault = new Vault(config, database);
  const imports = [StorageModule.with(config, new Addresses(config), database, vault), ReplicasModule];
  // eslint-disable-next-line @typescript-eslint/no-unsafe-class-instance-assignment -- Nest declares its options as a class
  const app = await NestFactory.createApplicationContext({ module: IdentityModule, imports }, QUIET);
  opened.defer(() => app.close());
  return await app.get(FirstUsers).seed([admin], { onlyIfNew: false });
}

const QUIET = { logger: false, abortOnError: false } as const;
