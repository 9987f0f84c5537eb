import type { Transport, TransportOptions } from './transport.js';

/** One family of VISA addresses, and the way to the instruments that they name. */
export interface Bus<A> {
  /** What its addresses start with, in upper case and without a board number. */
  prefix: string;
  /** The values of `protocol` in its addresses. */
  protocols: readonly string[];
  /** Takes the parts between `::`, of which the first is what follows the prefix. Throws the cause. */
  parse(fields: string[]): A;
  text(address: A): string;
  open(address: A, options: TransportOptions): Promise<Transport>;
}
