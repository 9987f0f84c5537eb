import { isIPv6 } from 'node:net';
import { hostname, networkInterfaces } from 'node:os';
import type { GatewayConfig } from './config.js';

const EVERY_INTERFACE = ['0.0.0.0', '::'];

/** The names and ports under which this gateway is reached. The ports are filled in as it starts to listen. */
export class Addresses {
  httpPort = 0;
  linkPort = 0;
  /** It is about to stop, so a load balancer should send it nothing new. */
  isWithdrawn = false;
  /** As in a URL: an IPv6 address is in brackets. The first is the one to hand out. */
  readonly hostnames: string[];

  constructor(private readonly config: GatewayConfig) {
    const { host, publicUrl } = config.settings;
    const interfaces = Object.values(networkInterfaces()).flatMap((entries) => entries ?? []);
    const names = [
      ...(publicUrl ? [new URL(publicUrl).hostname] : []),
      ...(EVERY_INTERFACE.includes(host)
        ? [hostname(), ...interfaces.map(({ address }) => address)]
        : [host]),
      ...(config.onLoopback ? [] : [hostname()]),
      ...['localhost', '127.0.0.1', '::1'],
    ];
    this.hostnames = [...new Set(names.map((name) => bracketed(name).toLowerCase()))];
  }

  get url(): string {
    const { publicUrl } = this.config.settings;
    const scheme = this.config.servesTls ? 'https' : 'http';
    return new URL(publicUrl ?? `${scheme}://${this.hostnames[0] ?? ''}:${this.httpPort}`).origin;
  }

  get mcpUrl(): string {
    return `${this.url}/mcp`;
  }

  get isSecure(): boolean {
    return this.url.startsWith('https:');
  }

  /** The gateway's origin under the name by which a request has reached it. */
  originAt(host: string): string {
    return new URL(`${this.isSecure ? 'https' : 'http'}://${host}`).origin;
  }

  /** Where edges dial. */
  get link(): string {
    return this.config.settings.grpcAddress ?? `${this.hostnames[0] ?? ''}:${this.linkPort}`;
  }

  /** Where other replicas dial. */
  get replica(): string {
    const { host, BENCHGATE_REPLICA_HOST: own = EVERY_INTERFACE.includes(host) ? hostname() : host } =
      this.config.settings;
    return `${bracketed(own)}:${this.linkPort}`;
  }

  /** Where an edge on this same machine dials. */
  get localLink(): string {
    const { host } = this.config.settings;
    return `${EVERY_INTERFACE.includes(host) ? '127.0.0.1' : bracketed(host)}:${this.linkPort}`;
  }
}

export function bracketed(host: string): string {
  return isIPv6(host) ? `[${host}]` : host;
}
