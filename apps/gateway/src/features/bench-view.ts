import { Injectable } from '@nestjs/common';
import { z } from 'zod';
import { DEVICE_STATES } from '#contracts/tools';
import { withoutSafeState } from '#rules/safe-states';
import { Catalog, type PlacedDevice } from '../catalog/catalog.js';
import { hasAdminScope, type Caller } from '../identity/caller.js';
import { Benches, isDeploying, noSuchBench, type Bench } from '../links/benches.js';
import { Whereabouts } from '../links/whereabouts.js';
import { EdgeHolds } from '../reservations/edge-holds.js';
import { ReservationBook } from '../reservations/reservation-book.js';
import { benchIdsOf } from '../reservations/reservation.js';
import { Timetable } from '../reservations/timetable.js';

export const deviceStateSchema = z.enum([...DEVICE_STATES, 'offline']);

export const benchSchema = z.object({
  name: z.string(),
  state: z.enum(['online', 'offline', 'quarantined', 'not_joined']),
  detail: z.string().optional(),
  hold: z
    .object({
      id: z.string(),
      user: z.string(),
      kind: z.string(),
      handsOn: z.boolean().optional(),
      endsAt: z.date(),
      benches: z.array(z.string()).optional().describe('All of them, if it is your reservation of several.'),
    })
    .optional(),
  waiting: z.number().optional().describe('How many in the queue are to have it.'),
  nextBooking: z.object({ user: z.string(), startsAt: z.date() }).optional(),
  makingSafe: z.boolean().optional(),
  stopped: z.string().optional().describe('Why writes are refused until a person resumes it.'),
  stopPending: z.boolean().optional().describe('A Stop has not reached it yet.'),
  draining: z.string().optional(),
  readOnly: z.boolean().optional().describe('You may not write to it, reserve it or stop it.'),
  labels: z.record(z.string(), z.string()),
  notes: z.string().optional(),
  devices: z.array(
    z.object({
      name: z.string(),
      kind: z.string(),
      serial: z.string(),
      simulated: z.boolean(),
      version: z.string().optional(),
      deployed: z.string().optional().describe('The hash of the package that it runs.'),
      deployment: z
        .object({ waiting: z.boolean(), failure: z.string().optional() })
        .optional()
        .describe('For an admin, where bench.yaml allows it.'),
      state: deviceStateSchema,
      detail: z.string().optional(),
      noSafeState: z.boolean().optional().describe('It is left as it is when a hold ends.'),
      tools: z.array(z.string()).optional(),
    }),
  ),
  safeState: z.array(z.string()).optional(),
  linkedSince: z.date().optional(),
  edgeVersion: z.string().optional(),
});

export type ShownBench = z.input<typeof benchSchema>;

/** A bench as far as the caller may see it. */
@Injectable()
export class BenchView {
  constructor(
    private readonly benches: Benches,
    private readonly catalog: Catalog,
    private readonly whereabouts: Whereabouts,
    private readonly book: ReservationBook,
    private readonly timetable: Timetable,
    private readonly edges: EdgeHolds,
  ) {}

  visibleTo(caller: Caller, ids?: string[]): Bench[] {
    return (ids ? this.benches.withIds(ids) : this.benches.all()).filter((bench) =>
      this.catalog.showsBench(caller, bench),
    );
  }

  devicesVisibleTo(caller: Caller, benches = this.benches.all()): PlacedDevice[] {
    return benches
      .flatMap((bench) => this.catalog.devicesOn(bench))
      .filter((placed) => hasAdminScope(caller) || this.catalog.isVisible(caller, placed));
  }

  /** One that the caller may not see does not exist for them. */
  named(caller: Caller, name: string): Bench {
    const bench = this.benches.named(name);
    if (this.catalog.showsBench(caller, bench)) return bench;
    throw noSuchBench(name);
  }

  describe(caller: Caller, bench: Bench, { withTools } = { withTools: false }): ShownBench {
    const unsafe = withoutSafeState(bench);
    const devices = this.devicesVisibleTo(caller, [bench]).map((placed) => {
      const { name, kind, serial, simulated, detail, version, deployment } = placed.device;
      const tools = withTools
        ? [...this.catalog.allowedTargets(caller, placed)].map((target) => target.name)
        : undefined;
      return {
        name,
        kind,
        serial,
        simulated,
        version,
        deployed: deployment?.running ?? undefined,
        deployment:
          deployment && hasAdminScope(caller)
            ? { waiting: isDeploying(bench, placed.device), failure: deployment.failure }
            : undefined,
        state: this.deviceStateOf(placed),
        detail: detail || undefined,
        noSafeState: unsafe.includes(name) || undefined,
        tools,
      };
    });
    const { name, labels, notes, quarantine } = bench;
    return {
      name,
      state: this.stateOf(bench),
      detail: quarantine ?? undefined,
      ...this.availability(caller, bench),
      readOnly: !this.catalog.mayOperate(caller, bench) || undefined,
      labels,
      notes: notes || undefined,
      devices,
      edgeVersion: this.whereabouts.online(bench)?.version,
    };
  }

  private availability({ user }: Caller, { id, draining, pendingStop }: Bench): Partial<ShownBench> {
    const holder = this.book.holderOf(id);
    const booking = this.book.on(id).find((reservation) => reservation !== holder);
    const status = this.edges.lastStatus(id);
    return {
      hold: holder && {
        ...holder,
        handsOn: holder.handsOn || undefined,
        endsAt: new Date(holder.until),
        benches:
          holder.userId === user.id && holder.holds.length > 1
            ? this.benches.withIds(benchIdsOf(holder)).map(({ name }) => name)
            : undefined,
      },
      waiting: this.timetable.plan.waiting.get(id),
      nextBooking: booking && { user: booking.user, startsAt: new Date(booking.from) },
      makingSafe: status?.busy || undefined,
      stopped: status?.stopped || undefined,
      stopPending: pendingStop !== null || undefined,
      draining: draining ?? undefined,
    };
  }

  deviceStateOf({ bench, device }: PlacedDevice): z.output<typeof deviceStateSchema> {
    return this.whereabouts.online(bench) ? device.state : 'offline';
  }

  stateOf(bench: Bench): ShownBench['state'] {
    if (bench.quarantine) return 'quarantined';
    if (this.whereabouts.online(bench)) return 'online';
    return bench.publicKey ? 'offline' : 'not_joined';
  }
}
