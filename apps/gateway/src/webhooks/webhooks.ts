import { randomBytes } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import { BenchgateError } from '#contracts/errors';
import { LIMITS } from '#contracts/limits';
import { Database } from '../storage/database.js';
import type { Webhook } from '../storage/generated/client.js';
import { Mirror } from '../storage/mirror.js';
import { Vault } from '../storage/vault.js';

export interface Receiver {
  url: string;
  secret: string;
}

/** The addresses that hear the lab's news. */
@Injectable()
export class Webhooks {
  constructor(
    private readonly database: Database,
    private readonly mirror: Mirror,
    private readonly vault: Vault,
  ) {}

  async add({
    url,
    ...filter
  }: {
    url: string;
    events: string[];
    benches: string[];
  }): Promise<Webhook & { secret: string }> {
    const receiver: Receiver = { url, secret: `whsec_${randomBytes(32).toString('base64')}` };
    const data = {
      ...filter,
      origin: new URL(url).origin,
      sealed: await this.vault.seal(JSON.stringify(receiver)),
    };
    return this.mirror.change(async ({ webhook }) => {
      if ((await webhook.count()) >= LIMITS.webhooks)
        throw new BenchgateError('limit_exceeded', `There are already ${LIMITS.webhooks} webhooks.`);
      return { ...(await webhook.create({ data })), secret: receiver.secret };
    });
  }

  async list(): Promise<(Webhook & { lastResult?: string })[]> {
    const deliveries = { where: { result: { not: null } }, orderBy: { id: 'desc' }, take: 1 } as const;
    const all = await this.database.prisma.webhook.findMany({
      include: { deliveries },
      orderBy: { id: 'asc' },
    });
    return all.map((webhook) => ({ ...webhook, lastResult: webhook.deliveries[0]?.result ?? undefined }));
  }

  async remove(id: string): Promise<void> {
    if ((await this.database.prisma.webhook.deleteMany({ where: { id } })).count === 0)
      throw noSuchWebhook(id);
  }

  async receiverOf(id: string): Promise<Receiver> {
    const webhook = await this.database.prisma.webhook.findUnique({ where: { id } });
    if (!webhook) throw noSuchWebhook(id);
    return JSON.parse(await this.vault.unseal(webhook.sealed)) as Receiver;
  }
}

function noSuchWebhook(id: string): BenchgateError {
  return new BenchgateError('not_found', `There is no webhook ${id}.`);
}
