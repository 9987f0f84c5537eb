import { Injectable } from '@nestjs/common';
import { z } from 'zod';
import { DEVICE_STATES } from '#contracts/tools';
import { VERSION } from '#contracts/version';
import { safeStepsOf, withoutSafeState } from '#rules/safe-states';
import { Catalog } from '../catalog/catalog.js';
import { hasAdminScope, type Caller } from '../identity/caller.js';
import { Benches, noSuchBench, type Bench } from '../links/benches.js';
import { Links } from '../links/links.js';
import { EdgeHolds } from '../reservations/edge-holds.js';
import { ReservationBook } from '../reservations/reservation-book.js';
import { Timetable } from '../reservations/timetable.js';
import { operation, type Feature } from './operation.js';

const benchSchema = z.object({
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
    })
    .optional(),
  waiting: z.number().optional().describe('How many in the queue are to have it.'),
  nextBooking: z.object({ user: z.string(), startsAt: z.date() }).optional(),
  makingSafe: z.boolean().optional(),
  stopped: z.string().optional().describe('Why writes are refused until a person resumes it.'),
  stopPending: z.boolean().optional().describe('A Stop has not reached it yet.'),
  draining: z.string().optional(),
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
      state: z.enum([...DEVICE_STATES, 'offline']),
      detail: z.string().optional(),
      noSafeState: z.boolean().optional().describe('It is left as it is when a hold ends.'),
      tools: z.array(z.string()).optional(),
    }),
  ),
  safeState: z.array(z.string()).optional(),
  linkedSince: z.date().optional(),
  edgeVersion: z.string().optional(),
});

const overviewSchema = z.object({
  version: z.string(),
  user: z.string(),
  role: z.string(),
  token: z.object({ id: z.string(), name: z.string(), danger: z.string(), expiresAt: z.date() }),
  benches: z.object({ total: z.number(), online: z.number() }),
});

type ShownBench = z.input<typeof benchSchema>;

/** What is in the lab, as far as the caller may see. */
@Injectable()
export class BenchStatus implements Feature {
  readonly operations = [
    operation({
      name: 'list_benches',
      description:
        "List the lab's benches with their state, holder, labels, notes and devices. Start here: a device's tools are named <kind>__<tool>, and take the bench's name as `bench`.",
      permission: 'user',
      route: 'GET /benches',
      tool: true,
      basic: true,
      input: z.strictObject({
        limit: z.coerce
          .number()
          .int()
          .min(1)
          .max(10_000)
          .default(50)
          .describe('How many benches, at most 10000.'),
        offset: z.coerce.number().int().min(0).default(0).describe('How many to skip.'),
      }),
      output: z.object({ total: z.number(), benches: z.array(benchSchema) }),
      run: (caller, { limit, offset }) => {
        const visible = this.visibleTo(caller);
        return {
          total: visible.length,
          benches: visible.slice(offset, offset + limit).map((bench) => this.describe(caller, bench)),
        };
      },
    }),
    operation({
      name: 'get_status',
      description:
        'Show who you are and how many benches are online. With `bench`, show that bench in full, with the tools you may call on each device.',
      permission: 'user',
      route: 'GET /status',
      tool: true,
      basic: true,
      input: z.strictObject({ bench: z.string().optional().describe("A bench's name.") }),
      output: z.union([overviewSchema, benchSchema]),
      run: (caller, { bench }) => (bench === undefined ? this.overview(caller) : this.detail(caller, bench)),
    }),
  ];

  constructor(
    private readonly benches: Benches,
    private readonly catalog: Catalog,
    private readonly links: Links,
    private readonly book: ReservationBook,
    private readonly timetable: Timetable,
    private readonly edges: EdgeHolds,
  ) {}

  private visibleTo(caller: Caller): Bench[] {
    return this.benches.all().filter((bench) => this.catalog.showsBench(caller, bench));
  }

  private overview(caller: Caller): z.input<typeof overviewSchema> {
    const { user, credential } = caller;
    const benches = this.visibleTo(caller);
    return {
      version: VERSION,
      user: user.name,
      role: user.role,
      token: credential,
      benches: {
        total: benches.length,
        online: benches.filter((bench) => this.stateOf(bench) === 'online').length,
      },
    };
  }

  private detail(caller: Caller, name: string): ShownBench {
    const bench = this.benches.named(name);
    if (!this.catalog.showsBench(caller, bench)) throw noSuchBench(name);
    const presence = this.links.presence(bench);
    return {
      ...this.describe(caller, bench, { withTools: true }),
      safeState: safeStepsOf(bench),
      linkedSince: presence?.since,
      edgeVersion: presence?.hello.version,
    };
  }

  private describe(caller: Caller, bench: Bench, { withTools } = { withTools: false }): ShownBench {
    const online = this.links.presence(bench) !== undefined;
    const unsafe = withoutSafeState(bench);
    const devices = this.catalog
      .devicesOn(bench)
      .filter((placed) => hasAdminScope(caller) || this.catalog.isVisible(caller, placed))
      .map((placed) => {
        const { name, kind, serial, simulated, state, detail, version, deployment } = placed.device;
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
          state: online ? state : ('offline' as const),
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
      ...this.availability(bench),
      labels,
      notes: notes || undefined,
      devices,
    };
  }

  private availability({ id, draining, pendingStop }: Bench): Partial<ShownBench> {
    const holder = this.book.holderOf(id);
    const booking = this.book.on(id).find((reservation) => reservation !== holder);
    const status = this.edges.lastStatus(id);
    return {
      hold: holder && { ...holder, handsOn: holder.handsOn || undefined, endsAt: new Date(holder.until) },
      waiting: this.timetable.plan.waiting.get(id),
      nextBooking: booking && { user: booking.user, startsAt: new Date(booking.from) },
      makingSafe: status?.busy || undefined,
      stopped: status?.stopped || undefined,
      stopPending: pendingStop !== null || undefined,
      draining: draining ?? undefined,
    };
  }

  private stateOf(bench: Bench): ShownBench['state'] {
    if (bench.quarantine) return 'quarantined';
    if (this.links.presence(bench)) return 'online';
    return bench.publicKey ? 'offline' : 'not_joined';
  }
}
