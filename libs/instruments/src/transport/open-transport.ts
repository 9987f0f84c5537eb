import { busOf, type Address } from './buses.js';
import type { Transport, TransportOptions } from './transport.js';

/** Connects, and sends the instrument no message. Rejects with a `TransportError`. */
export function openTransport(address: Address, options: TransportOptions): Promise<Transport> {
  return busOf(address).open(address, options);
}
