import { Injectable, type OnModuleDestroy } from '@nestjs/common';
import { recordedText } from '#contracts/recorded-text';
import { EventBus, type News } from '../events/event-bus.js';
import { coversBench } from '../identity/scope.js';
import { DAY_MS } from '../identity/tokens.js';
import { log } from '../log.js';
import { Database } from '../storage/database.js';
import { messageBody, POST_TIMEOUT_MS, postMessage } from './post-message.js';
import { Webhooks } from './webhooks.js';

const POLL_MS = 1000;
const RETRIES_MS = [2000, 30_000, 300_000, 1_800_000];
const KEPT_FOR_MS = 7 * DAY_MS;
const UNSTORED_NEWS = 10_000;

/** Each webhook's oldest due message, so that a receiver that hangs holds up only its own. */
const CLAIM = `
  UPDATE deliveries SET due_at = $2, attempts = attempts + 1 WHERE due_at <= $1 AND id IN (
    SELECT DISTINCT ON (webhook_id) id FROM deliveries WHERE due_at <= $1 AND webhook_id <> ALL($3::uuid[])
    ORDER BY webhook_id, id
  ) RETURNING id, webhook_id, body, attempts`;

interface Claimed {
  id: string;
  webhook_id: string;
  body: string;
  attempts: number;
}

/** Takes news to the webhooks that want it, by way of the database, so that a restart loses no retry. */
@Injectable()
export class Deliveries implements OnModuleDestroy {
  private readonly unstored: News[] = [];
  private readonly busyWebhooks = new Set<string>();
  private readonly timer = setInterval(() => void this.work(), POLL_MS).unref();
  private working = false;
  private closed = false;

  constructor(
    private readonly database: Database,
    private readonly webhooks: Webhooks,
    events: EventBus,
  ) {
    events.on('news', (news) => {
      if (this.unstored.length < UNSTORED_NEWS) this.unstored.push(news);
    });
  }

  async onModuleDestroy(): Promise<void> {
    this.closed = true;
    clearInterval(this.timer);
    if (!this.working) await this.store().catch(() => undefined);
  }

  private async work(): Promise<void> {
    if (this.working || this.closed) return;
    this.working = true;
    try {
      await this.store();
      const now = Date.now();
      const values = [new Date(now), new Date(now + 3 * POST_TIMEOUT_MS), [...this.busyWebhooks]];
      const { rows } = await this.database.query<Claimed>({ text: CLAIM, values });
      for (const claimed of rows) void this.deliver(claimed);
    } catch (error) {
      log.debug({ err: error }, 'Cannot work on webhooks yet');
    }
    this.working = false;
  }

  private async store(): Promise<void> {
    const batch = [...this.unstored];
    if (batch.length === 0) return;
    const { webhook, delivery } = this.database.prisma;
    const data = (await webhook.findMany()).flatMap((hook) =>
      batch
        .filter(
          ({ event, benches }) =>
            hook.events.includes(event) && benches.some((name) => coversBench(hook, name)),
        )
        .map(({ key, event, text, ...about }) => ({
          webhookId: hook.id,
          key,
          body: messageBody(event, text, about),
          dueAt: new Date(),
        })),
    );
    if (data.length > 0) {
      await delivery.createMany({ data, skipDuplicates: true });
      await delivery.deleteMany({ where: { createdAt: { lt: new Date(Date.now() - KEPT_FOR_MS) } } });
    }
    this.unstored.splice(0, batch.length);
  }

  private async deliver({ id, webhook_id: webhookId, body, attempts }: Claimed): Promise<void> {
    this.busyWebhooks.add(webhookId);
    try {
      const result = recordedText(await postMessage(await this.webhooks.receiverOf(webhookId), id, body));
      const retryMs = result === 'ok' ? undefined : RETRIES_MS[attempts - 1];
      if (result !== 'ok') log.warn({ webhook: webhookId, attempts }, `A webhook failed: ${result}`);
      const dueAt = retryMs === undefined ? null : new Date(Date.now() + retryMs);
      await this.database.prisma.delivery.updateMany({ where: { id }, data: { result, dueAt } });
    } catch (error) {
      log.debug({ err: error }, 'Cannot finish a delivery');
    }
    this.busyWebhooks.delete(webhookId);
    await this.work();
  }
}
