import { once } from 'node:events';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { Webhook } from 'standardwebhooks';
import { expect, it, onTestFinished } from 'vitest';
import { holdingLab, SAFE_PROBE } from '../support/holding-lab.ts';
import { PROBE } from '../support/lab.ts';

const site = holdingLab(
  { env: { BENCHGATE_LINK_SILENCE_MS: '2000' } },
  {
    a: [[SAFE_PROBE]],
    broken: [
      [
        {
          ...PROBE,
          safeState: [{ tool: 'echo', args: { note: '<!channel> @all [x](y)' } }, { tool: 'hang' }],
        },
      ],
    ],
  },
);

/** A receiver that checks signatures as its users' would. */
async function receiver(flags: string[] = [], statuses: (number | 'hang')[] = []) {
  const heard: any[] = [];
  const server = createServer(async (request, response) => {
    const message = new Webhook(secret).verify(await text(request), request.headers as any) as object;
    heard.push({ ...message, id: request.headers['webhook-id'], path: request.url });
    const status = statuses.shift() ?? 204;
    if (status !== 'hang') response.writeHead(status, { location: '/moved' }).end();
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  const url = `http://127.0.0.1:${(server.address() as any).port}/private-path`;
  const { id, secret } = JSON.parse((await site.lab.cli(['webhook', 'add', url, '--json', ...flags])).stdout);
  onTestFinished(async () => {
    await site.lab.rest(`DELETE /webhooks/${id}`);
    server.close().closeAllConnections();
  });
  return { id, secret, heard, events: () => heard.map(({ type, data }) => `${type} ${data.benches}`) };
}

it('tells of granted, ending, quarantined and offline, and a receiver that hangs delays no other', async () => {
  const [stuck, all, narrow] = [
    await receiver([], ['hang']),
    await receiver(),
    await receiver(['--benches', 'a', '--events', 'granted,offline']),
  ];
  const { name, token } = await site.user();
  const { id } = await site.lab.reserve({ bench: 'broken', minutes: 0.04 }, token);
  await expect.poll(all.events).toEqual(['granted broken', 'ending broken', 'quarantined broken']);
  expect(stuck.heard[0]).toMatchObject({
    type: 'granted',
    data: { user: name, reservation: id },
    text: expect.stringMatching(`${name} now holds broken`),
  });
  expect(all.heard[1].text).toContain('&lt;!channel&gt; @\u200ball [x]\u200b(y)');

  await site.benches.broken.edge.stop();
  await expect.poll(() => all.events().at(-1)).toBe('offline broken');
  await site.lab.reserve({ bench: 'a' }, token);
  await expect.poll(narrow.events).toEqual(['granted a']);
});

it("tries again with the same id, across the gateway's restart, and follows no redirect", async () => {
  const { heard } = await receiver(['--events', 'granted'], [307]);
  const results = async () =>
    (await site.lab.rest('GET /webhooks')).webhooks.map(({ lastResult }) => lastResult);
  await site.lab.reserve({ bench: 'a' });
  await expect.poll(results).toEqual(['HTTP 307']);
  await site.lab.gateway.stop();
  await site.lab.startGateway();
  await expect.poll(results).toEqual(['ok']);
  expect(heard).toEqual([{ ...heard[0], path: '/private-path' }, heard[0]]);
  await site.benches.a.reaches('online');
});

it('can be tested, and keeps its URL and secret out of lists, the history and the database', async () => {
  const { id, secret } = await receiver([], [500]);
  const test = () => site.lab.cli(['webhook', 'test', id]);
  expect([(await test()).stderr, (await test()).code]).toEqual([expect.stringMatching(/HTTP 500/), 0]);
  const stored = JSON.stringify([
    await site.lab.rest('GET /webhooks'),
    await site.lab.history(),
    await site.lab.postgres.query('TABLE webhooks'),
  ]);
  expect([stored.includes(id), stored.includes(secret.slice(6)), stored.includes('private-path')]).toEqual([
    true,
    false,
    false,
  ]);
  expect((await site.lab.rest('POST /webhooks', { url: 'file:///tmp/x' })).error.message).toMatch(
    /http or https/,
  );
});
