import type { ServerResponse } from 'node:http';

const KEEP_ALIVE_MS = 15_000;

/** Server-sent events on a response. */
export class EventStream {
  constructor(private readonly response: ServerResponse) {
    response.writeHead(200, {
      'content-type': 'text/event-stream',
      'cache-control': 'no-cache, no-transform',
      'x-accel-buffering': 'no',
    });
    response.flushHeaders();
    if (response.destroyed) return;
    const keepAlive = setInterval(() => this.write(':\n\n'), KEEP_ALIVE_MS);
    response.once('close', () => clearInterval(keepAlive));
  }

  /** Whether the client has stopped keeping up. */
  get congested(): boolean {
    return this.response.writableNeedDrain;
  }

  send(data: object): void {
    this.write(`event: message\ndata: ${JSON.stringify(data)}\n\n`);
  }

  reconnectAfter(milliseconds: number): void {
    this.write(`retry: ${milliseconds}\n\n`);
  }

  end(): void {
    this.response.end();
  }

  private write(text: string): void {
    if (!this.response.writableEnded) this.response.write(text);
  }
}
