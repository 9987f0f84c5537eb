import { setTimeout as sleep } from 'node:timers/promises';
import type { Logger } from '#contracts/log';
import { LinkSession, type EdgeParts } from './link-session.js';

const FIRST_RETRY_MS = 200;
const LONGEST_RETRY_MS = 3000;
const HEALTHY_AFTER_MS = 1000;

/** Keeps a link to the gateway, redialling for as long as the edge runs. */
export class Uplink {
  private readonly stopping = new AbortController();
  private session?: LinkSession;

  constructor(
    private readonly edge: EdgeParts,
    private readonly log: Logger,
  ) {}

  async run(): Promise<void> {
    const { signal } = this.stopping;
    const { address } = this.edge.identity;
    let retryMs = FIRST_RETRY_MS;
    let lastWarning = '';
    while (!signal.aborted) {
      let linkedAt = Infinity;
      this.session = new LinkSession(this.edge, () => {
        linkedAt = performance.now();
        lastWarning = '';
        this.log.info(`Linked to the gateway at ${address}`);
      });
      const reason = await this.session.ended;
      this.edge.calls.unlinked();
      if (performance.now() - linkedAt > HEALTHY_AFTER_MS) retryMs = FIRST_RETRY_MS;
      const warning = `No link to the gateway at ${address}, redialling: ${reason}`;
      const waited = await sleep(retryMs * (0.5 + Math.random() / 2), true, { signal }).catch(() => false);
      if (waited && warning !== lastWarning) this.log.warn(warning);
      lastWarning = warning;
      retryMs = Math.min(retryMs * 2, LONGEST_RETRY_MS);
    }
  }

  async stop(): Promise<void> {
    this.stopping.abort();
    await this.session?.leave();
  }
}
