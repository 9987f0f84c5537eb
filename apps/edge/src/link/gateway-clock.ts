/** The gateway's time, carried forward by a monotonic timer. A bench PC's own clock is never trusted. */
export class GatewayClock {
  /** False until a gateway has said what time it is. */
  known = false;
  private offset = Date.now() - performance.now();

  now(): number {
    return performance.now() + this.offset;
  }

  set(gatewayTime: number): void {
    this.known = true;
    this.offset = gatewayTime - performance.now();
  }

  /**
   * Takes a reading that the gateway made after `askedAt` on the monotonic timer. The clock moves only as far
   * as that proves it wrong, so a reading held up on the way cannot make late calls look fresh.
   */
  correct(gatewayTime: number, askedAt: number): void {
    this.offset = Math.min(Math.max(this.offset, gatewayTime - performance.now()), gatewayTime - askedAt);
  }
}
