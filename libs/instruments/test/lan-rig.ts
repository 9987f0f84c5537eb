import { onTestFinished } from 'vitest';
import { listen, type Conversation } from '../src/simulator/lan/listen.js';
import { serve, type ServeOptions } from '../src/simulator/lan/serve.js';
import type { Protocol, Responder } from '../src/simulator/responder.js';
import { parseAddress, type Address } from '../src/transport/address.js';
import { openTransport } from '../src/transport/open-transport.js';
import { startTee } from './tee.js';
import { PATIENT_MS } from './transport-contract.js';

export async function serveForTest(responder: Responder, protocol: Protocol, options?: ServeOptions) {
  const served = await serve(responder, protocol, options);
  onTestFinished(() => served.close());
  return served;
}

/** For an instrument that behaves as no simulator does. Returns its port. */
export async function listenForTest(conversation: Conversation) {
  const listener = await listen('127.0.0.1', 0, conversation);
  onTestFinished(() => listener.close());
  return listener.port;
}

export async function openForTest(address: Address | string, terminator = '\n') {
  const parsed = typeof address === 'string' ? parseAddress(address) : address;
  const transport = await openTransport(parsed, { terminator, timeoutMs: PATIENT_MS });
  onTestFinished(() => transport.close());
  return transport;
}

export async function lanRig(protocol: Protocol, responder: Responder, terminator = '\n') {
  const served = await serveForTest(responder, protocol, { terminator });
  const { port, faults, packets } = await startTee(served.port);
  const transport = await openForTest({ ...parseAddress(served.address), port }, terminator);
  return { transport, faults, packets, switchOff: served.close };
}
