import { connect } from 'node:net';
import { Channel } from '../stream/channel.js';

/** The least that Node takes. It then probes each second, and gives up after ten probes. */
const KEEP_ALIVE_IDLE_MS = 1000;

/** The channel is there before it is open, so that closing it can end the attempt. */
export function dial(
  host: string,
  port: number,
  timeoutMs: number,
): { channel: Channel; opened: Promise<void> } {
  const channel = new Channel(
    connect({ host, port, noDelay: true, keepAlive: true, keepAliveInitialDelay: KEEP_ALIVE_IDLE_MS }),
  );
  return { channel, opened: channel.opened('connect', timeoutMs) };
}
