import { serve } from '#instruments/simulator/lan/serve';
import type { Protocol, Responder } from '#instruments/simulator/responder';
import { simulateInstrument } from '#instruments/simulator/simulated-instruments';
import type { Scratch } from './scratch.ts';

/** An instrument on a loopback port, which a test can take away and bring back. */
export async function plugged<Sim extends Responder>(
  scratch: Scratch,
  sim: Sim,
  protocol: Protocol = 'socket',
) {
  let served = await serve(sim, protocol, {});
  const { address, port } = served;
  scratch.defer(() => served.close());
  return {
    sim,
    address,
    port,
    unplug: () => served.close(),
    plug: async (other: Responder = sim) => void (served = await serve(other, protocol, { port })),
  };
}

export function pluggedModel(
  scratch: Scratch,
  key: string,
  options: Parameters<typeof simulateInstrument>[1] = {},
  protocol?: Protocol,
) {
  return plugged(scratch, simulateInstrument(key, options), protocol);
}

/** What an instrument was sent that was no query. */
export function writesTo({ received }: { received: string[] }): string[] {
  return received.filter((message) => !message.includes('?'));
}
