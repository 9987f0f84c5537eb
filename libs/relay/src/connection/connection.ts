import { setTimeout as sleep } from 'node:timers/promises';
import { Client, SdkError, SdkErrorCode } from '@modelcontextprotocol/client';
import { VERSION } from '#contracts/version';
import type { RelayConfig } from '../relay-config.js';
import { reasonOf } from './call-failure.js';
import type { Channel } from './channel.js';
import { httpChannel } from './http-channel.js';
import { listPages } from './list-pages.js';
import { OpenCalls } from './open-calls.js';
import { stdioChannel } from './stdio-channel.js';

const PROBE_WITHIN_MS = 10_000;
const HANDSHAKE_WITHIN_MS = 30_000;
const POLL_EVERY_MS = 5000;
const BETWEEN_LISTS_MS = 100;

export interface ConnectionOptions {
  server: RelayConfig['server'];
  /** `legacy` is for a server that does not survive being asked for its era. */
  era: 'auto' | 'legacy';
  log: (line: string) => void;
  /** Called with the whole list, first when the connection is ready and then whenever it differs. */
  onTools: (entries: unknown[], connection: Connection) => Promise<void>;
}

export interface Ending {
  reason: string;
  failedProbe: boolean;
}

/** One unbroken acquaintance with one run of a server. It is never resumed: in between, the server may have restarted. */
export class Connection {
  readonly calls: OpenCalls;
  /** Resolves as soon as it cannot be used. */
  readonly ended: Promise<Ending>;
  private readonly ending = Promise.withResolvers<Ending>();
  private readonly client: Client;
  /** Whether closing ends the server, and so whatever that is doing. */
  private readonly ownsServer: boolean;
  private channel?: Channel;
  private endedBecause?: string;
  private released = Promise.resolve();
  private poll?: NodeJS.Timeout;
  private isListing = true;
  private isStale = false;
  private lastList?: string;

  constructor(private readonly options: ConnectionOptions) {
    this.ended = this.ending.promise;
    this.client = new Client(
      { name: 'benchgate', version: VERSION },
      {
        versionNegotiation: { mode: options.era, probe: { timeoutMs: PROBE_WITHIN_MS } },
        // Supplying input means sending the call again.
        inputRequired: { autoFulfill: false },
      },
    );
    this.ownsServer = 'command' in options.server;
    this.calls = new OpenCalls(this.client, () => this.endedBecause);
    this.client.setNotificationHandler('notifications/tools/list_changed', () => this.refresh());
    this.open().catch((error: unknown) => this.fail(error));
  }

  get isOpen(): boolean {
    return this.endedBecause === undefined;
  }

  /** A server of our own is ended. Any other can only be asked. */
  abandon(reason: string): void {
    if (this.ownsServer) void this.close(`It was stopped because ${reason}.`);
    this.calls.cancelAll(reason);
  }

  /** Resolves once the server's process or sockets are gone. */
  close(reason: string, failedProbe = false): Promise<void> {
    if (!this.isOpen) return this.released;
    this.endedBecause = reason;
    clearInterval(this.poll);
    this.released = this.channel?.close().catch(() => undefined) ?? this.released;
    this.ending.resolve({ reason, failedProbe });
    return this.released;
  }

  private async open(): Promise<void> {
    const { client, options } = this;
    const { server, log } = options;
    const channel = (this.channel =
      'url' in server ? httpChannel(server, (cause) => this.fail(cause)) : stdioChannel(server, log));
    await client.connect(channel.transport, { timeout: HANDSHAKE_WITHIN_MS });
    client.onclose = () => this.fail(new Error('The connection closed'));
    if (client.getProtocolEra() === 'modern' && client.getServerCapabilities()?.tools?.listChanged) {
      const { closed } = await client.listen({ toolsListChanged: true }, { timeout: HANDSHAKE_WITHIN_MS });
      void closed.then(() => this.fail(new Error('It ended its stream of notices')));
    }
    // A server without a stream of notices has no other way to show that it has changed or gone.
    if (!this.ownsServer && this.isOpen)
      this.poll = setInterval(() => this.calls.size === 0 && this.refresh(), POLL_EVERY_MS).unref();
    await this.list();
  }

  private refresh(): void {
    this.isStale = true;
    if (!this.isListing) this.list().catch((error: unknown) => this.fail(error));
  }

  private async list(): Promise<void> {
    this.isListing = true;
    do {
      this.isStale = false;
      const entries = await listPages(this.client).catch((error: unknown) => {
        // A server may answer nothing else during a long call, which is no reason to cut that off.
        if (this.calls.size === 0) throw error;
        this.isStale = true;
      });
      const text = JSON.stringify(entries);
      if (entries && this.isOpen && text !== this.lastList) {
        this.lastList = text;
        await this.options.onTools(entries, this);
      }
      await sleep(BETWEEN_LISTS_MS);
    } while (this.wantsList());
    this.isListing = false;
  }

  private wantsList(): boolean {
    return this.isStale && this.isOpen;
  }

  private fail(error: unknown): void {
    const failedProbe = error instanceof SdkError && error.code === SdkErrorCode.EraNegotiationFailed;
    void this.close(`${reasonOf(error)} ${this.channel?.lastWords() ?? ''}`.trim(), failedProbe);
  }
}
