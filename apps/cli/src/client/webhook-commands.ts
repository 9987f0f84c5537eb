import type { Command } from 'commander';
import { api } from './api.js';
import { clientCommand, segment } from './client-command.js';
import { list } from './flag-values.js';
import { table } from './output.js';

interface Webhook {
  id: string;
  origin: string;
  events: string[];
  benches: string[];
  lastResult?: string;
}

export function addWebhookCommands(program: Command): void {
  const webhook = program.command('webhook').description('post news of the lab to a team chat or a program');

  clientCommand(webhook, {
    usage: 'add <url>',
    summary: 'add a webhook; its signing secret is shown only now',
    flags: {
      '--events <names>': ['only some of granted, ending, offline and quarantined', list],
      '--benches <patterns>': ['only for these benches', list],
    },
    run: ([url], flags) => api<Webhook & { secret: string }>('POST', '/webhooks', { url, ...flags }),
    show: ({ id, secret }) => `Added webhook ${id}. Its signing secret:\n  ${secret}`,
  });

  clientCommand(webhook, {
    usage: 'list',
    summary: 'list the webhooks',
    run: async () => (await api<{ webhooks: Webhook[] }>('GET', '/webhooks')).webhooks,
    show: (webhooks) =>
      table(
        ['ID', 'TO', 'EVENTS', 'BENCHES', 'LAST DELIVERY'],
        webhooks.map(({ id, origin, events, benches, lastResult }) => [
          id,
          origin,
          events.join(','),
          benches.join(','),
          lastResult,
        ]),
      ),
  });

  clientCommand(webhook, {
    usage: 'test <id>',
    summary: 'post a test message now',
    run: ([id]) => api('POST', `/webhooks/${segment(id)}/test`),
    show: () => 'The receiver took the message.',
  });

  clientCommand(webhook, {
    usage: 'remove <id>',
    summary: 'remove a webhook',
    run: ([id]) => api<{ id: string }>('DELETE', `/webhooks/${segment(id)}`),
    show: ({ id }) => `Removed webhook ${id}.`,
  });
}
