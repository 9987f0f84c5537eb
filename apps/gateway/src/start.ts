import { setTimeout as sleep } from 'node:timers/promises';
import 'reflect-metadata';
import { mkdir, writeFile } from 'node:fs/promises';
import type { AddressInfo } from 'node:net';
import { resolve } from 'node:path';
import { NestFactory } from '@nestjs/core';
import type { NestFastifyApplication } from '@nestjs/platform-fastify';
import { BenchgateError, messageOf } from '#contracts/errors';
import { Addresses } from './addresses.js';
import { GatewayConfig, type GatewayFlags } from './config.js';
import { EventBus } from './events/event-bus.js';
import { GatewayModule } from './gateway.module.js';
import { Gate } from './http/gate.js';
import { createHttpServer, drainHttpServer } from './http/http-server.js';
import { OAuthRoutes } from './http/oauth-routes.js';
import { serveDashboard } from './http/serve-dashboard.js';
import { CertificateAuthority } from './identity/certificate-authority.js';
import { LinkServer } from './links/link-server.js';
import { Links } from './links/links.js';
import { ReplicaDuties } from './links/replica-duties.js';
import { LocalAccess } from './local-access.js';

import { Peers } from './replicas/peers.js';
import { Roster } from './replicas/roster.js';
import { RestRoutes } from './rest/rest-routes.js';
import { Database } from './storage/database.js';
import { Vault } from './storage/vault.js';

export type { Seed, Seeded } from './identity/first-users.js';
export { restoreBackup } from './backup/restore-backup.js';
export { writeBackup } from './backup/write-backup.js';
export { recoverAdmin } from './recover-admin.js';

export interface RunningGateway {
  url: string;
  /** The certificate that clients must trust, if the gateway serves HTTPS under its own CA. */
  caFile?: string;
  caFingerprint?: string;
  local: LocalAccess;
  close(): Promise<void>;
}

export async function startGateway(flags: GatewayFlags): Promise<RunningGateway> {
  const config = new GatewayConfig(flags, process.env);
  const { dataDir, host, port } = config.settings;
  await mkdir(dataDir, { recursive: true, mode: 0o700 });

  // Undone in reverse, whether the start fails half way or the gateway is closed.
  await using opened = new AsyncDisposableStack();
  const database = opened.adopt(await Database.open(config), (open) => open.close());
  const vault = new Vault(config, database);
  const authority = await CertificateAuthority.open(vault);
  const addresses = new Addresses(config);
  const http = await createHttpServer(config, addresses, authority);
  const app = await NestFactory.create<NestFastifyApplication>(
    GatewayModule.with(config, addresses, database, vault, authority),
    http,
    // eslint-disable-next-line @typescript-eslint/no-unsafe-class-instance-assignment -- Nest declares its options as a class
    { logger: false, abortOnError: false, bodyParser: false, forceCloseConnections: true },
  );
  app.get(Gate).install(http.getInstance());
  await app.get(OAuthRoutes).install(http.getInstance());
  await serveDashboard(http.getInstance(), config);
  app.get(RestRoutes).install(http.getInstance());
  await app.init();
  opened.defer(() => app.close());

  await app.listen(port, host).catch((error: unknown) => {
    throw new BenchgateError(
      'invalid_config',
      `Cannot listen on ${host}, port ${port}; see --host and --port. ${messageOf(error)}`,
    );
  });
  addresses.httpPort = (app.getHttpServer().address() as AddressInfo).port;

  opened.defer(async () => {
    await app.get(Roster).leave();
    app.get(LinkServer).close();
  });
  opened.defer(() =>
    drainHttpServer(http, () => {
      app.get(Links).closeAll('the gateway is stopping');
      app.get(Peers).giveUp('This replica of the gateway stopped before the answer came.');
    }),
  );
  await app.get(LinkServer).listen();

  if (config.settings.DATABASE_URL) await app.get(ReplicaDuties).join();

  opened.defer(async () => {
    addresses.isWithdrawn = true;
    await sleep(config.settings.BENCHGATE_DRAIN_DELAY_MS);
    app.get(EventBus).emit('stopping');
    await app.get(ReplicaDuties).handOver();
  });

  const caFile = config.servesOwnCa ? resolve(dataDir, 'ca.pem') : undefined;
  if (caFile) await writeFile(caFile, authority.certificate);
  const running = opened.move();
  return {
    url: addresses.url,
    caFile,
    caFingerprint: caFile && authority.fingerprint,
    local: new LocalAccess(app),
    close: () => running.disposeAsync(),
  };
}
