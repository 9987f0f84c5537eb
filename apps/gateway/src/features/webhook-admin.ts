import { randomUUID } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import { z } from 'zod';
import { BenchgateError } from '#contracts/errors';
import { patternsSchema } from '#contracts/names';
import { NEWS_EVENTS } from '../events/event-bus.js';
import { messageBody, postMessage } from '../webhooks/post-message.js';
import { Webhooks } from '../webhooks/webhooks.js';
import { idSchema, operation, type Feature } from './operation.js';

const identified = z.strictObject({ id: idSchema });

const webhookSchema = z.object({
  id: z.string(),
  origin: z.string().describe('The rest of the URL is a secret.'),
  events: z.array(z.string()),
  benches: z.array(z.string()),
  lastResult: z.string().optional(),
});

@Injectable()
export class WebhookAdmin implements Feature {
  readonly operations = [
    operation({
      name: 'add_webhook',
      description: 'Post signed news of the lab to a URL. The signing secret is shown only now.',
      permission: 'admin',
      route: 'POST /webhooks',
      secretInput: true,
      input: z.strictObject({
        url: z
          .url({ protocol: /^https?$/, error: 'use an http or https URL' })
          .max(2000)
          .refine(
            (url) => !URL.parse(url)?.username && !URL.parse(url)?.password,
            'use a URL without a user name or password',
          ),
        events: z
          .array(z.enum(NEWS_EVENTS))
          .min(1)
          .default([...NEWS_EVENTS]),
        benches: patternsSchema.min(1).default(['*']),
      }),
      output: webhookSchema.extend({ secret: z.string() }),
      run: (_, webhook) => this.webhooks.add(webhook),
    }),
    operation({
      name: 'list_webhooks',
      description: 'List the webhooks, each with how its latest delivery went.',
      permission: 'admin',
      route: 'GET /webhooks',
      input: z.strictObject({}),
      output: z.object({ webhooks: z.array(webhookSchema) }),
      run: async () => ({ webhooks: await this.webhooks.list() }),
    }),
    operation({
      name: 'test_webhook',
      description: 'Post a test message now.',
      permission: 'admin',
      route: 'POST /webhooks/:id/test',
      input: identified,
      output: z.object({ id: z.string() }),
      run: async ({ user }, { id }) => {
        const body = messageBody('test', `${user.name} is testing this webhook.`, {});
        const result = await postMessage(await this.webhooks.receiverOf(id), randomUUID(), body);
        if (result !== 'ok')
          throw new BenchgateError('conflict', `The receiver did not take the message: ${result}.`);
        return { id };
      },
    }),
    operation({
      name: 'remove_webhook',
      description: 'Remove a webhook, with the messages that wait for it.',
      permission: 'admin',
      route: 'DELETE /webhooks/:id',
      input: identified,
      output: z.object({ id: z.string() }),
      run: (_, input) => this.webhooks.remove(input.id).then(() => input),
    }),
  ];

  constructor(private readonly webhooks: Webhooks) {}
}
