import { Injectable } from '@nestjs/common';
import { z } from 'zod';
import { BenchgateError } from '#contracts/errors';
import type { HoldStatus } from '#contracts/link';
import { recordedText } from '#contracts/recorded-text';
import { Catalog } from '../catalog/catalog.js';
import type { Caller } from '../identity/caller.js';
import { Benches, type Bench } from '../links/benches.js';
import { Holds } from '../reservations/holds.js';
import { withoutSafeState } from '../reservations/safe-states.js';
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
        bench: z.string().nullish().describe("The bench's name. Default: the one that you are using."),
        reason: z.string().optional().catch(undefined).describe('Shown to its holder.'),
        until_resumed: z
          .boolean()
          .optional()
          .catch(true)
          .describe('Refuse writes until a person resumes it. Default: only if a person has signed in.'),
      }),
      output: z.object({ bench: z.string(), safe: z.boolean(), untilResumed: z.boolean(), next: z.string() }),
      run: async (caller, { bench: name, reason = '', until_resumed }, entry) => {
        const bench = name ? this.wishes.operable(caller, name) : this.benchInUse(caller);
        const status = await this.stops.stop(bench, {
          id: entry.id,
          by: caller.user.name,
          reason: recordedText(reason, REASON_CHARACTERS),
          untilResumed: caller.credential.session || until_resumed === true,
        });
        const doubt = doubtAbout(bench, status);
        const resuming =
          status.stopped &&
          ` Writes are refused until a person runs "benchgate resume ${bench.name} --sign-in NAME".`;
        return {
          bench: bench.name,
          safe: !doubt,
          untilResumed: resuming !== '',
          next: `${doubt ?? `${bench.name} is in its safe state.`}${resuming}`,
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
    private readonly holds: Holds,
    private readonly benches: Benches,
    private readonly catalog: Catalog,
  ) {}

  private benchInUse(caller: Caller): Bench {
    const operable = this.benches.all().filter((bench) => this.catalog.mayOperate(caller, bench));
    const chosen = operable.filter((bench) => this.holds.isChosen(caller, bench));
    const choices = chosen.length > 0 ? chosen : operable;
    const [only, another] = choices;
    if (only && !another) return only;
    const names = choices.slice(0, 20).map(({ name }) => name);
    throw new BenchgateError(
      'ambiguous_target',
      `NOTHING WAS STOPPED. Set "bench" to one of: ${names.join(', ')}.`,
    );
  }
}

function doubtAbout(bench: Bench, { failure, busy, hold }: HoldStatus): string | undefined {
  if (failure) return `The safe state FAILED, so outputs may still be on: ${failure}`;
  if (hold?.handsOn)
    return `${hold.user} has ${bench.name} hands-on, so its devices could not be switched off from here.`;
  if (busy) return `Calls to ${bench.name} are stopped, and its safe state is still running.`;
  const unsafe = withoutSafeState(bench);
  return unsafe.length > 0
    ? `Calls to ${bench.name} are stopped, but ${unsafe.join(', ')} has no safe state and is as it was.`
    : undefined;
}
