import type { IncomingMessage } from 'node:http';
import type { Readable } from 'node:stream';
import { text } from 'node:stream/consumers';
import { BenchgateError, messageOf, toErrorCode } from '#contracts/errors';
import { VERSION } from '#contracts/version';
import { storedLogin, type Login } from './stored-login.js';

const DEFAULT_URL = 'http://127.0.0.1:3737';
const CONNECT_MS = 10_000;

let sessionCookie: string | undefined;

type Method = 'GET' | 'POST' | 'PATCH' | 'PUT' | 'DELETE';

interface Options {
  anonymous?: true;
  /** In place of the user's own credential. */
  token?: string;
  /** The body. The input then goes in the query. */
  upload?: { bytes: number; chunks: Readable };
}

/** Calls the gateway's REST API. The input of a GET goes in the query; that of any other, in the body. */
export async function api<Result>(
  method: Method,
  path: string,
  input: object = {},
  options?: Options,
): Promise<Result> {
  const response = await send(method, path, input, options);
  return JSON.parse(
    await text(response).catch((error: unknown) => Promise.reject(lostAnswer(method, error))),
  ) as Result;
}

/** Acts as a signed-in person for the length of `work`. `entrance` is the route that gives the session. */
export async function signedIn<Result>(
  entrance: string,
  input: object,
  work: () => Promise<Result>,
): Promise<Result> {
  const response = await send('POST', entrance, input, { anonymous: true });
  sessionCookie = response.resume().headers['set-cookie']?.[0]?.split(';')[0];
  try {
    return await work();
  } finally {
    await api('DELETE', '/session').catch(() => undefined);
  }
}

export function isSignedIn(): boolean {
  return sessionCookie !== undefined;
}

/** Whether asking again later may get an answer. */
export function isPassing(error: unknown): boolean {
  return (
    error instanceof BenchgateError &&
    ['unavailable', 'audit_unavailable', 'outcome_unknown'].includes(error.code)
  );
}

/** `fetch` would double the command's start-up time. */
export async function send(
  method: Method,
  path: string,
  input: object,
  { upload, ...who }: Options = {},
): Promise<IncomingMessage> {
  const url = apiUrl(path);
  if (method === 'GET' || upload) {
    for (const [name, value] of Object.entries(input))
      if (value !== undefined) url.searchParams.set(name, String(value));
  }
  const body = method === 'GET' ? '' : JSON.stringify(input);
  const secure = url.protocol === 'https:';
  const { request } = secure ? await import('node:https') : await import('node:http');
  const headers = {
    ...credentialOf(who),
    'user-agent': `benchgate-cli/${VERSION}`,
    'content-type': upload ? 'application/octet-stream' : 'application/json',
    'content-length': upload?.bytes ?? Buffer.byteLength(body),
    // Otherwise a gateway that refuses an upload hangs up, and its reason is lost.
    connection: upload ? 'keep-alive' : 'close',
  };
  const response = await new Promise<IncomingMessage>((resolve, reject) => {
    let connected = false;
    const outgoing = request(url, { method, headers, agent: false, ca: loginHere()?.ca }, resolve);
    const deadline = setTimeout(() => outgoing.destroy(new Error('no answer')), CONNECT_MS).unref();
    outgoing.on('socket', (socket) =>
      socket.once(secure ? 'secureConnect' : 'connect', () => {
        connected = true;
        clearTimeout(deadline);
        socket.setKeepAlive(true, CONNECT_MS);
      }),
    );
    outgoing.on('error', (error) => reject(connected ? lostAnswer(method, error) : unreachable(url, error)));
    if (upload) upload.chunks.on('error', (error) => outgoing.destroy(error)).pipe(outgoing);
    else outgoing.end(body);
  });
  if (response.statusCode === 200) return response;
  const refusal = refusalIn(await text(response).catch(() => ''));
  if (refusal) throw refusal;
  const status = Number(response.statusCode);
  const strange = `${url.origin} answered ${status}, and not as a gateway would`;
  // A proxy that gave up may well have passed the request on.
  throw status >= 500 ? lostAnswer(method, strange) : new BenchgateError('unavailable', `${strange}.`);
}

export function gatewayUrl(): string {
  return process.env.BENCHGATE_URL?.trim() || (storedLogin()?.url ?? DEFAULT_URL);
}

/** What was stored for one gateway is never used for another. */
export function loginHere(): Login | undefined {
  const login = storedLogin();
  return login?.url === URL.parse(gatewayUrl())?.origin ? login : undefined;
}

export function apiUrl(path: string): URL {
  const base = gatewayUrl();
  const url = /^https?:\/\//i.test(base) ? URL.parse(`/api/v1${path}`, base) : null;
  if (url) return url;
  throw new BenchgateError(
    'invalid_config',
    `BENCHGATE_URL must be a URL such as ${DEFAULT_URL}, not "${base}".`,
  );
}

function credentialOf({ anonymous, token }: Options): object {
  if (sessionCookie && !token) return { cookie: sessionCookie };
  return anonymous ? {} : { authorization: `Bearer ${token ?? ownToken()}` };
}

export function ownToken(): string {
  const value = process.env.BENCHGATE_TOKEN?.trim() || loginHere()?.token;
  if (value && /^[!-~]+$/.test(value)) return value;
  throw new BenchgateError(
    'unauthenticated',
    'Run "benchgate login URL", set BENCHGATE_TOKEN to your token, or add --sign-in YOUR_NAME.',
  );
}

function refusalIn(body: string): BenchgateError | undefined {
  try {
    const { error, notice } = JSON.parse(body) as {
      error: { code: string; message: string };
      notice?: string;
    };
    return new BenchgateError(
      toErrorCode(error.code),
      [error.message.trim(), notice].filter(Boolean).join('\n'),
    );
  } catch {
    return undefined;
  }
}

function unreachable(url: URL, error: Error): BenchgateError {
  const advice = /certificate/.test(error.message)
    ? 'To trust the gateway\'s own CA, run "benchgate login URL", or set NODE_EXTRA_CA_CERTS to its ca.pem.'
    : 'Is it running, and is BENCHGATE_URL right?';
  return new BenchgateError(
    'unavailable',
    `Cannot reach the gateway at ${url.origin} (${error.message || 'connection refused'}). ${advice}`,
  );
}

function lostAnswer(method: Method, error: unknown): BenchgateError {
  const cause = `The gateway's answer was lost (${messageOf(error)})`;
  return method === 'GET'
    ? new BenchgateError('unavailable', `${cause}. Try again.`)
    : new BenchgateError(
        'outcome_unknown',
        `${cause}, so this may or may not have run. "benchgate audit list" will show.`,
      );
}
