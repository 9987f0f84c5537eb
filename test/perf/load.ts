import { Client } from 'undici';

export type Era = '2025-11-25' | '2026-07-28';
export const ERAS: Era[] = ['2025-11-25', '2026-07-28'];

export interface Endpoint {
  url: string;
  token?: string;
  ca?: string;
}

export interface Work {
  tool: string;
  args: object;
}

export interface Measurement {
  perSecond: number;
  p50: number;
  p99: number;
}

const CLIENT_INFO = { name: 'perf', version: '1' };

/** A light MCP client on one connection, so that the servers rather than the load take the two cores. */
export class LoadClient {
  private readonly http: Client;
  private readonly headers: Record<string, string>;
  private readonly era: Era;
  private nextId = 0;

  constructor({ url, token, ca }: Endpoint, era: Era) {
    this.http = new Client(new URL(url).origin, { connect: { ca } });
    this.era = era;
    this.headers = {
      'content-type': 'application/json',
      accept: 'application/json, text/event-stream',
      'mcp-protocol-version': era,
      ...(token && { authorization: `Bearer ${token}` }),
    };
  }

  async open({ tool }: Work): Promise<void> {
    if (this.era === '2026-07-28')
      return void Object.assign(this.headers, { 'mcp-method': 'tools/call', 'mcp-name': tool });
    const params = { protocolVersion: this.era, capabilities: {}, clientInfo: CLIENT_INFO };
    const { session } = await this.post({ id: this.nextId++, method: 'initialize', params });
    this.headers['mcp-session-id'] = String(session);
    await this.post({ method: 'notifications/initialized' });
  }

  async call({ tool, args }: Work): Promise<void> {
    const _meta =
      this.era === '2026-07-28'
        ? {
            'io.modelcontextprotocol/protocolVersion': this.era,
            'io.modelcontextprotocol/clientCapabilities': {},
            'io.modelcontextprotocol/clientInfo': CLIENT_INFO,
          }
        : undefined;
    const { text } = await this.post({
      id: this.nextId++,
      method: 'tools/call',
      params: { name: tool, arguments: args, _meta },
    });
    if (!text.includes('"content"') || text.includes('"isError":true'))
      throw new Error(`A call failed: ${text}`);
  }

  close(): Promise<void> {
    return this.http.destroy();
  }

  private post(message: object): Promise<{ text: string; session: unknown }> {
    const body = JSON.stringify({ jsonrpc: '2.0', ...message });
    return new Promise((resolve, reject) => {
      let text = '';
      let session: unknown;
      this.http.dispatch(
        { path: '/mcp', method: 'POST', headers: this.headers, body },
        {
          onRequestStart: () => undefined,
          onResponseStart: (_, _status, headers) => (session = headers['mcp-session-id']),
          onResponseData: (_, chunk) => (text += chunk),
          onResponseEnd: () => resolve({ text, session }),
          onResponseError: (_, error) => reject(error),
        },
      );
    });
  }
}

/** Each client calls again as soon as it has its answer. Any failed call fails the run. */
export async function measure(
  endpoint: Endpoint,
  era: Era,
  work: Work,
  clientCount: number,
  seconds: number,
): Promise<Measurement> {
  const clients = Array.from({ length: clientCount }, () => new LoadClient(endpoint, era));
  await Promise.all(clients.map((client) => client.open(work)));
  const latencies: number[] = [];
  const start = performance.now();
  await Promise.all(
    clients.map(async (client) => {
      for (let sent = performance.now(); sent < start + seconds * 1000; sent = performance.now()) {
        await client.call(work);
        latencies.push(performance.now() - sent);
      }
    }),
  );
  const perSecond = latencies.length / ((performance.now() - start) / 1000);
  await Promise.all(clients.map((client) => client.close()));
  return { perSecond, p50: percentile(latencies, 50), p99: percentile(latencies, 99) };
}

export function percentile(values: number[], rank: number): number {
  return values.toSorted((a, b) => a - b)[
    Math.min(values.length - 1, Math.floor((values.length * rank) / 100))
  ];
}

/** Runs the contenders in turn, `rounds` times, and gives the median of each one's figures. */
export async function alternate(
  contenders: (() => Promise<Measurement>)[],
  rounds = 5,
): Promise<Measurement[]> {
  const runs: Measurement[][] = contenders.map(() => []);
  for (let round = 0; round < rounds; round++) {
    for (const [index, contender] of contenders.entries()) runs[index].push(await contender());
  }
  const median = (results: Measurement[], key: keyof Measurement) =>
    percentile(
      results.map((result) => result[key]),
      50,
    );
  return runs.map((results) => ({
    perSecond: median(results, 'perSecond'),
    p50: median(results, 'p50'),
    p99: median(results, 'p99'),
  }));
}
