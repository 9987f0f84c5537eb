import { Injectable, type OnApplicationBootstrap, type OnModuleDestroy } from '@nestjs/common';
import { GatewayConfig } from '../config.js';
import { log } from '../log.js';
import { Database } from '../storage/database.js';
import { AuditLog } from './audit-log.js';
import { ChainSeals, type ChainPoint } from './chain-seals.js';
import { Chains } from './chains.js';

const DAY_MS = 86_400_000;
const EVERY_MS = 60 * 60_000;

/** If retention is set, deletes each chain's old rows and leaves a signed checkpoint in their place. */
@Injectable()
export class Retention implements OnApplicationBootstrap, OnModuleDestroy {
  private timer?: NodeJS.Timeout;

  constructor(
    private readonly config: GatewayConfig,
    private readonly database: Database,
    private readonly chains: Chains,
    private readonly seals: ChainSeals,
    private readonly audit: AuditLog,
  ) {}

  onApplicationBootstrap(): void {
    const days = this.config.settings.BENCHGATE_AUDIT_RETENTION_DAYS;
    if (days === undefined) return;
    const apply = (): void => {
      this.chains
        .alone(() => this.deleteBefore(Date.now() - days * DAY_MS))
        .catch((error: unknown) => log.error({ err: error }, 'Cannot apply audit retention'));
    };
    this.timer = setInterval(apply, EVERY_MS);
    apply();
  }

  onModuleDestroy(): void {
    clearInterval(this.timer);
  }

  private async deleteBefore(cutoff: number): Promise<void> {
    let rows = 0;
    for (const chain of await this.chains.ids()) {
      for await (const page of this.chains.walk(await this.chains.start(chain))) {
        // A damaged row stays, or retention would wipe out the evidence.
        const firstKept = page.findIndex(({ at, problem }) => at >= cutoff || problem);
        const old = firstKept < 0 ? page : page.slice(0, firstKept);
        const last = old.at(-1);
        if (last) await this.deleteUpTo({ chain, position: last.position, hash: last.hash });
        rows += old.length;
        if (firstKept >= 0) break;
      }
    }
    if (rows > 0)
      this.audit.note({ via: 'gateway' }, 'apply_retention', { args: { before: new Date(cutoff), rows } });
  }

  private async deleteUpTo(point: ChainPoint): Promise<void> {
    const { prisma } = this.database;
    const checkpoint = await this.seals.sign('audit-checkpoint', point);
    // Only if the row is still there: another replica may be further on.
    await prisma.$transaction([
      prisma.$executeRaw`SET LOCAL benchgate.retention = 'on'`,
      prisma.$executeRaw`
        WITH deleted AS (DELETE FROM audit_rows WHERE chain = ${point.chain} AND position <= ${point.position} RETURNING position)
        UPDATE audit_chains SET checkpoint = ${checkpoint}
        WHERE id = ${point.chain} AND ${point.position} IN (SELECT position FROM deleted)`,
    ]);
  }
}
