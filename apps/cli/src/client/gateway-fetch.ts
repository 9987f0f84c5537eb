import { Agent, fetch } from 'undici';
import { loginHere } from './api.js';

/** For libraries. It trusts the CA that was stored at login, and waits for as long as a call or a stream lasts. */
export function gatewayFetch(): typeof globalThis.fetch {
  const dispatcher = new Agent({ connect: { ca: loginHere()?.ca }, headersTimeout: 0 });
  return ((url, options) =>
    fetch(url, { ...options, dispatcher })) as typeof fetch as unknown as typeof globalThis.fetch;
}
