import type { ServerResponse } from 'node:http';
import { EventStream } from '../http/event-stream.js';

/** The answer to one POST: plain JSON, unless something has to be said before the result. */
export class Exchange {
  private stream?: EventStream;

  constructor(readonly response: ServerResponse) {}

  notify(method: string, params: object): void {
    this.stream ??= new EventStream(this.response);
    if (!this.stream.congested) this.stream.send({ jsonrpc: '2.0', method, params });
  }

  /** A cancelled request has no answer, which only an event stream can express. */
  finish(answer: object | undefined): void {
    if (answer && !this.stream) {
      const body = JSON.stringify(answer);
      this.response.writeHead(200, {
        'content-type': 'application/json',
        'content-length': Buffer.byteLength(body),
      });
      this.response.end(body);
      return;
    }
    this.stream ??= new EventStream(this.response);
    for (const message of answer ? [answer].flat() : []) this.stream.send(message);
    this.stream.end();
  }
}
