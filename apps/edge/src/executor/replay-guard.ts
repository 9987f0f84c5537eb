import { BenchgateError } from '#contracts/errors';
import { LIMITS } from '#contracts/limits';
import type { Call } from '#contracts/link';
import type { GatewayClock } from '../link/gateway-clock.js';

/** Refuses a call that comes late or twice (P3). An id need only be remembered until its call would be late. */
export class ReplayGuard {
  private recent = new Set<string>();
  private earlier = new Set<string>();
  private recentSince = performance.now();
  private linkedAt = Infinity;

  constructor(private readonly clock: GatewayClock) {}

  /** A call is good only on the link that it was sent on, which also covers ids forgotten in a restart. */
  linked(at: number): void {
    this.linkedAt = at;
  }

  /** False for an id that was seen before. */
  isFirst(id: string): boolean {
    if (performance.now() - this.recentSince > 2 * LIMITS.callTransitMs) {
      this.earlier = this.recent;
      this.recent = new Set();
      this.recentSince = performance.now();
    }
    if (this.recent.has(id) || this.earlier.has(id)) return false;
    this.recent.add(id);
    return true;
  }

  assertOnTime({ sentAt }: Call): void {
    if (sentAt >= this.linkedAt && Math.abs(this.clock.now() - sentAt) <= LIMITS.callTransitMs) return;
    throw new BenchgateError(
      'not_run',
      'The call reached the bench too late, so nothing was run. It is safe to call again.',
    );
  }
}
