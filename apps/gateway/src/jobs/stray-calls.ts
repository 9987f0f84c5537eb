import { setTimeout as sleep } from 'node:timers/promises';
import { Injectable } from '@nestjs/common';
import { Cancellation } from '#contracts/cancellation';
import { isEntryId } from '#contracts/entry-id';
import { dangerScope, toolScope } from '#contracts/grants';
import { LIMITS } from '#contracts/limits';
import { AuditHistory } from '../audit/audit-history.js';
import { Catalog, type JobTarget } from '../catalog/catalog.js';
import { jobTool } from '../catalog/plan.js';
import { EventBus } from '../events/event-bus.js';
import { Credentials } from '../identity/credentials.js';
import { Benches, type Bench } from '../links/benches.js';
import { Links, type Presence } from '../links/links.js';
import { JobStore } from './job-store.js';
import { Supervisor } from './supervisor.js';

const RETRY_MS = 500;

/** Calls that outlived their link or their gateway. The history says whose they are, so P6 still reaches them. */
@Injectable()
export class StrayCalls {
  constructor(
    events: EventBus,
    links: Links,
    private readonly benches: Benches,
    private readonly history: AuditHistory,
    private readonly credentials: Credentials,
    private readonly catalog: Catalog,
    private readonly supervisor: Supervisor,
    private readonly store: JobStore,
  ) {
    events.on('benchLinked', (id) => {
      const presence = links.anyPresence(id);
      if (presence && presence.link.strays.size > 0) void this.adoptWhenPossible(id, presence);
    });
  }

  private async adoptWhenPossible(benchId: string, presence: Presence): Promise<void> {
    while (!presence.link.closed) {
      try {
        return await this.adopt(benchId, presence);
      } catch {
        await sleep(RETRY_MS);
      }
    }
  }

  private async adopt(benchId: string, { link }: Presence): Promise<void> {
    const bench = this.benches.withId(benchId);
    if (!bench) return;
    const cancelled = new Set(
      (await this.store.runningOn(bench.name)).filter((job) => job.cancelled).map(({ id }) => id),
    );
    for await (const entries of this.history.pages({
      ids: [...link.strays.keys()].filter(isEntryId),
      bench: bench.name,
    })) {
      for (const { id, token, device, tool } of entries) {
        const caller = token === null ? undefined : this.credentials.callerWithToken(token);
        const placed = this.catalog.devicesOn(bench).find((candidate) => candidate.device.name === device);
        const target =
          device === null ? this.jobOn(bench, tool, link.strays.get(id)?.scope) : placed?.targets.get(tool);
        if (!caller || !target) continue;
        const cancellation = new Cancellation();
        cancellation.onRequest = () => link.nextFrame().cancels.push(id);
        cancellation.onInterrupt = () => link.nextFrame().interrupts.push(id);
        if (cancelled.has(id)) cancellation.interrupt();
        this.supervisor.adopt(
          { id, caller, target },
          cancellation,
          () => !link.closed && link.strays.has(id),
        );
      }
    }
  }

  private jobOn(bench: Bench, name: string, scope?: string[]): JobTarget {
    const granted = new Set(scope);
    const steps = this.catalog
      .devicesOn(bench)
      .flatMap(({ targets }) => [...targets.values()])
      .filter(({ device, tool }) => granted.has(toolScope(device.name, tool.name)))
      .map(
        (step) => (granted.has(dangerScope(step.device.name, step.tool.name)) && step.asDangerous) || step,
      );
    return { name, bench, tool: jobTool(name, 'read-only', LIMITS.maxJobMs), steps };
  }
}
