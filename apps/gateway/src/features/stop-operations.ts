import { Injectable } from '@nestjs/common';
import { z } from 'zod';
import type { BenchCatalog } from '#contracts/catalog';
import { BenchgateError } from '#contracts/errors';
import type { HoldStatus, Stop } from '#contracts/link';
import { recordedText } from '#contracts/recorded-text';
import { leftAsItWas } from '#rules/safe-states';
import { AuditLog } from '../audit/audit-log.js';
import { Catalog } from '../catalog/catalog.js';
import type { Caller } from '../identity/caller.js';
import { Benches, type Bench } from '../links/benches.js';
import { Links, TWO_EDGES } from '../links/links.js';
import { Whereabouts } from '../links/whereabouts.js';
import { ReservationBook } from '../reservations/reservation-book.js';
import { admits } from '../reservations/reservation.js';
import { Stops } from '../reservations/stops.js';
import { Wishes } from '../reservations/wishes.js';
import { operation, type Feature } from './operation.js';

const REASON_CHARACTERS = 200;

@Injectable()
export class StopOperations implements Feature {
  readonly operations = [
    operation({
      name: 'stop_bench',
      description:
        "Stop a bench at once, whoever holds it: drop queued calls, cut off running ones, and run its safe state. Use it when something looks wrong. It ends nobody's reservation.",
      permission: 'writer',
      route: 'POST /stop',
      tool: true,
      basic: true,
      urgent: true,
      // Not strict: a stray argument is no reason to leave the power on.
      input: z.object({
        bench: z.string().nullish().describe("The bench's name. Default: all that you hold."),
        reason: z.string().optional().catch(undefined).describe('Shown to its holder.'),
        until_resumed: z
          .boolean()
          .optional()
          .catch(true)
          .describe('Refuse writes until a person resumes it. Default: only if a person has signed in.'),
      }),
      output: z.object({
        bench: z.string(),
        benches: z.array(z.string()),
        safe: z.boolean(),
        untilResumed: z.boolean(),
        next: z.string(),
      }),
      benchOf: (caller, { bench }) => this.meant(caller, bench)[0].name,
      run: async (caller, { bench: name, reason = '', until_resumed }, { id, at }) => {
        const benches = this.meant(caller, name);
        const untilResumed = caller.credential.session || until_resumed === true;
        const stop = {
          id,
          at,
          by: caller.user.name,
          reason: recordedText(reason, REASON_CHARACTERS),
          untilResumed,
        };
        for (const other of benches.slice(1))
          this.audit.note(caller, 'stop_bench', { bench: other.name, args: { reason, with: id } });
        const results = await Promise.all(benches.map((bench) => this.stop(bench, stop)));
        const next = results.map(({ text }) => text).join(' ');
        if (results.some(({ status }) => !status)) throw new BenchgateError('bench_offline', next);
        return {
          bench: benches[0].name,
          benches: benches.map((bench) => bench.name),
          safe: results.every(({ safe }) => safe),
          untilResumed: results.some(({ status }) => status?.stopped),
          next,
        };
      },
    }),
    operation({
      name: 'resume_bench',
      description: 'Allow writes again after a Stop. Nothing is switched on.',
      permission: 'person',
      route: 'POST /resume',
      input: z.strictObject({ bench: z.string() }),
      output: z.object({ bench: z.string() }),
      run: async (caller, { bench: name }) => {
        const bench = this.wishes.operable(caller, name);
        await this.stops.resume(bench);
        return { bench: bench.name };
      },
    }),
  ];

  constructor(
    private readonly stops: Stops,
    private readonly wishes: Wishes,
    private readonly book: ReservationBook,
    private readonly links: Links,
    private readonly whereabouts: Whereabouts,
    private readonly audit: AuditLog,
    private readonly benches: Benches,
    private readonly catalog: Catalog,
  ) {}

  private async stop(
    bench: Bench,
    stop: Stop,
  ): Promise<{ status?: HoldStatus; safe: boolean; text: string }> {
    const { id, name } = bench;
    const status = await this.stops.stop(bench, stop);
    if (!status)
      return {
        safe: false,
        text: `${name} does not answer, so IT IS NOT STOPPED. At its PC, run "benchgate edge stop". The gateway will also stop it as soon as it links.`,
      };
    const quarantine = this.whereabouts.hasTwoEdges(id) ? TWO_EDGES : this.benches.withId(id)?.quarantine;
    // The edge forgets a failure once the quarantine is stored, which another replica may have done.
    const isInDoubt =
      quarantine && !status.failure && (quarantine === TWO_EDGES || quarantine !== bench.quarantine);
    const doubt = isInDoubt
      ? `${name} MAY NOT BE SAFE. ${quarantine}`
      : doubtAbout(name, this.links.anyPresence(id)?.catalog ?? bench, status);
    const resuming =
      status.stopped && ` Writes are refused until a person runs "benchgate resume ${name} --sign-in NAME".`;
    return { status, safe: !doubt, text: `${doubt ?? `${name} is in its safe state.`}${resuming}` };
  }

  /** Without a name: all that the user is at work on, with any of their tokens, or else the only one. */
  private meant(caller: Caller, name?: string | null): [Bench, ...Bench[]] {
    if (name) return [this.wishes.operable(caller, name)];
    const choices = this.benches.all().filter((bench) => this.catalog.mayOperate(caller, bench));
    const inUse = choices.filter(({ id }) => {
      const active = this.book.activeOn(id);
      return active !== undefined && (active.userId === caller.user.id || admits(active, caller));
    });
    const [first, ...others] = inUse.length > 0 || choices.length > 1 ? inUse : choices;
    if (first) return [first, ...others];
    const names = choices.slice(0, 20).map((bench) => bench.name);
    throw new BenchgateError(
      'ambiguous_target',
      `NOTHING WAS STOPPED. Set "bench" to one of: ${names.join(', ')}.`,
    );
  }
}

function doubtAbout(
  name: string,
  catalog: BenchCatalog,
  { failure, busy, hold }: HoldStatus,
): string | undefined {
  if (failure) return `The safe state of ${name} FAILED, so outputs may still be on: ${failure}`;
  if (hold?.handsOn)
    return `${hold.user} has ${name} hands-on, so its devices could not be switched off from here.`;
  if (busy) return `Calls to ${name} are stopped, and its safe state is still running.`;
  const left = leftAsItWas(catalog);
  return left && `Calls to ${name} are stopped, but ${left}`;
}
