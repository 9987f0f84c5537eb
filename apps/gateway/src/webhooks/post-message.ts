import { Webhook } from 'standardwebhooks';
import { messageOf } from '#contracts/errors';
import { VERSION } from '#contracts/version';
import type { Receiver } from './webhooks.js';

export const POST_TIMEOUT_MS = 10_000;

/** `text` is what a team chat shows, so nothing in it may become a link or a mention. */
export function messageBody(type: string, text: string, data: object): string {
  const plain = text
    .replaceAll('&', '&amp;')
    .replaceAll('<', '&lt;')
    .replaceAll('>', '&gt;')
    .replace(/@|\](?=\()/g, '$&\u200b');
  return JSON.stringify({ type, timestamp: new Date(), text: plain, data });
}

/** Signed as Standard Webhooks has it. Resolves with `ok`, or with what went wrong. */
export async function postMessage({ url, secret }: Receiver, id: string, body: string): Promise<string> {
  const now = new Date();
  const headers = {
    'content-type': 'application/json',
    'user-agent': `benchgate/${VERSION}`,
    'webhook-id': id,
    'webhook-timestamp': String(Math.floor(now.getTime() / 1000)),
    'webhook-signature': new Webhook(secret).sign(id, now, body),
  };
  try {
    const signal = AbortSignal.timeout(POST_TIMEOUT_MS);
    const response = await fetch(url, { method: 'POST', headers, body, redirect: 'manual', signal });
    await response.body?.cancel();
    return response.ok ? 'ok' : `HTTP ${response.status}`;
  } catch (error) {
    return messageOf(error instanceof Error ? (error.cause ?? error) : error) || 'no connection';
  }
}
