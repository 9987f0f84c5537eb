import { Injectable } from '@nestjs/common';
import { z } from 'zod';
import { Cancellation } from '#contracts/cancellation';
import { CHECK_IDENTITY } from '#contracts/instruments';
import { within } from '#contracts/within';
import { publicToolName } from '#rules/tool-names';
import { CallRouter } from '../../calls/call-router.js';
import { Catalog, type PlacedDevice } from '../../catalog/catalog.js';
import { addressOf } from '../../catalog/target-resolver.js';
import type { Caller } from '../../identity/caller.js';
import { Benches } from '../../links/benches.js';
import { Holds } from '../../reservations/holds.js';
import { ReservationBook } from '../../reservations/reservation-book.js';
import { BenchView, deviceStateSchema } from '../bench-view.js';
import { operation, pageSchema, type Feature } from '../operation.js';

const MOST_SCANNED = 100;
const SCAN_MS = 10_000;
const NO_ANSWER = `timeout: It has not answered within ${SCAN_MS / 1000} s. It may be busy.`;

const instrumentSchema = z.object({
  id: z.string().describe('"bench/device".'),
  kind: z.string().describe('Its tools are named <kind>__<tool>.'),
  manufacturer: z.string(),
  model: z.string(),
  serial: z.string(),
  address: z.string(),
  identity: z.string().optional().describe('Its last answer to *IDN?.'),
  profile_name: z.string().nullable(),
  instrument_class: z.string(),
  simulated: z.boolean(),
  is_connected: z.boolean(),
  state: deviceStateSchema,
  detail: z.string().optional(),
});

const scannedSchema = instrumentSchema.extend({
  scan: z.string().optional().describe('"ok", an error, or why it was not asked.'),
  notice: z.string().optional().describe('About your hold on its bench.'),
});

type ShownInstrument = z.input<typeof instrumentSchema>;
type Finding = Pick<z.input<typeof scannedSchema>, 'scan' | 'notice'>;

@Injectable()
export class InstrumentDiscovery implements Feature {
  readonly operations = [
    operation({
      name: 'list_instruments',
      description:
        'List every device in the lab, with its instrument_id, model, profile and whether it is connected.',
      permission: 'user',
      route: 'GET /instruments',
      tool: true,
      basic: true,
      input: pageSchema('devices', 10_000).extend({
        filter: z
          .string()
          .max(200)
          .default('')
          .describe('Part of an id, model, address or class, in any case.'),
      }),
      output: z.object({ total: z.number(), instruments: z.array(instrumentSchema) }),
      run: (caller, { filter, limit, offset }) => {
        const wanted = filter.trim().toLowerCase();
        const found = this.view
          .devicesVisibleTo(caller)
          .map((placed) => this.describe(placed))
          .filter((instrument) => namesOf(instrument).some((name) => name.toLowerCase().includes(wanted)));
        return { total: found.length, instruments: found.slice(offset, offset + limit) };
      },
    }),
    operation({
      name: 'scan_instruments',
      description:
        'Ask the connected instruments who they are again, then answer as list_instruments. It probes no address that a bench does not list.',
      permission: 'user',
      route: 'GET /instruments/scan',
      tool: true,
      basic: true,
      input: pageSchema('devices', MOST_SCANNED).extend({
        bench: z.string().optional().describe('Default: all.'),
      }),
      output: z.object({ total: z.number(), instruments: z.array(scannedSchema) }),
      run: async (caller, { bench, limit, offset }) => {
        const named = bench === undefined ? undefined : [this.view.named(caller, bench)];
        const found = this.view.devicesVisibleTo(caller, named);
        const scanned = found.slice(offset, offset + limit).map(async (placed) => {
          const finding = placed.device.instrument && (await this.scan(caller, placed, named !== undefined));
          return { ...this.describe(this.latest(placed)), ...finding };
        });
        return { total: found.length, instruments: await Promise.all(scanned) };
      },
    }),
  ];

  constructor(
    private readonly view: BenchView,
    private readonly benches: Benches,
    private readonly catalog: Catalog,
    private readonly book: ReservationBook,
    private readonly holds: Holds,
    private readonly router: CallRouter,
  ) {}

  private describe(placed: PlacedDevice): ShownInstrument {
    const { kind, serial, simulated, detail, instrument } = placed.device;
    const state = this.view.deviceStateOf(placed);
    return {
      id: addressOf(placed),
      kind,
      manufacturer: instrument?.manufacturer ?? '',
      model: instrument?.model ?? kind,
      serial,
      address: instrument?.address ?? '',
      identity: instrument?.identity || undefined,
      profile_name: instrument?.profile ? kind : null,
      instrument_class: instrument?.class ?? '',
      simulated,
      is_connected: state === 'ready',
      state,
      detail: detail || undefined,
    };
  }

  /** An error or notice is passed on whole, since a caller is told of a reset only once. */
  private async scan(caller: Caller, placed: PlacedDevice, isNamed: boolean): Promise<Finding> {
    const obstacle = this.obstacle(caller, placed, isNamed);
    if (obstacle) return { scan: `skipped: ${obstacle}` };
    const cancellation = new Cancellation();
    const tool = publicToolName(placed.device.kind, CHECK_IDENTITY);
    const asked = this.router
      .call(caller, { tool, args: { bench: addressOf(placed) }, cancellation })
      .then((result): Finding => ({
        scan: result.error ? result.error.text : result.becameJob ? NO_ANSWER : 'ok',
        notice: result.notice,
      }));
    return within(SCAN_MS, asked, () => {
      cancellation.request();
      return { scan: NO_ANSWER };
    });
  }

  private obstacle(caller: Caller, placed: PlacedDevice, isNamed: boolean): string | undefined {
    const { bench } = placed;
    if (!this.catalog.allowedTargets(caller, placed).some(({ tool }) => tool.name === CHECK_IDENTITY))
      return `you may not call its ${CHECK_IDENTITY}`;
    if (this.view.deviceStateOf(placed) !== 'ready') return 'it is not connected';
    if (!this.holds.isOpenTo(caller, bench)) return 'someone else holds its bench';
    // A call under a hold makes that bench the one that the token means when it names none (P8).
    const wouldChoose = this.book.holderOf(bench.id) && !isNamed && !this.holds.isChosen(caller, bench);
    return wouldChoose ? 'its bench is held, and is scanned only if "bench" names it' : undefined;
  }

  private latest(placed: PlacedDevice): PlacedDevice {
    const devices = this.catalog.devicesOn(this.benches.withId(placed.bench.id) ?? placed.bench);
    return devices.find(({ device }) => device.name === placed.device.name) ?? placed;
  }
}

function namesOf({
  id,
  kind,
  manufacturer,
  model,
  serial,
  address,
  instrument_class,
}: ShownInstrument): string[] {
  return [id, kind, `${manufacturer} ${model}`, serial, address, instrument_class];
}
