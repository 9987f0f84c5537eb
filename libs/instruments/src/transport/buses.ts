import type { Bus } from './bus.js';
import { lanBus } from './lan/lan-bus.js';

/** A new bus is registered here, and nowhere else. */
const REGISTERED = [lanBus] as const;

export type Address = ReturnType<(typeof REGISTERED)[number]['parse']>;

export const BUSES: readonly Bus<Address>[] = REGISTERED;

export function busOf({ protocol }: Address): Bus<Address> {
  const bus = BUSES.find(({ protocols }) => protocols.includes(protocol));
  if (!bus) throw new Error(`No bus is registered for ${protocol}.`);
  return bus;
}
