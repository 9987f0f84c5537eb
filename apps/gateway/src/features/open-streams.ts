import { Injectable } from '@nestjs/common';
import { BenchgateError } from '#contracts/errors';
import { LIMITS } from '#contracts/limits';
import { EventBus } from '../events/event-bus.js';
import { hasAdminScope, type Caller } from '../identity/caller.js';
import { Credentials } from '../identity/credentials.js';

/** Exports, tails and downloads, which outlast the check that let them begin. */
@Injectable()
export class OpenStreams {
  private stopping = false;
  private readonly counts = new Map<string, number>();

  constructor(
    private readonly credentials: Credentials,
    events: EventBus,
  ) {
    events.on('stopping', () => (this.stopping = true));
  }

  /** Breaks the stream off once the caller's access is less than it was (P6), so that it cannot pass for whole. */
  async *whileAllowed<Part>(caller: Caller, parts: AsyncIterable<Part>): AsyncGenerator<Part> {
    const { id } = caller.user;
    const count = (change: number): number =>
      Number(this.counts.set(id, (this.counts.get(id) ?? 0) + change).get(id));
    try {
      if (count(1) > LIMITS.streamsPerUser)
        throw new BenchgateError(
          'limit_exceeded',
          `You already have ${LIMITS.streamsPerUser} streams and downloads open.`,
        );
      for await (const part of parts) {
        const demoted = hasAdminScope(caller) !== hasAdminScope(await this.credentials.recheck(caller));
        if (demoted || this.stopping) throw new BenchgateError('unavailable', 'The stream was ended.');
        yield part;
      }
    } finally {
      count(-1);
    }
  }
}
