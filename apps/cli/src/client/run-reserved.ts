import { spawn, type ChildProcess } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { constants } from 'node:os';
import { BenchgateError, messageOf } from '#contracts/errors';
import { api, gatewayUrl } from './api.js';
import { askAfter, awaitStart, persistently, release } from './await-reservation.js';
import { tell } from './output.js';
import { stateText, type Reservation } from './reservation-text.js';
import { callTool } from './tool-commands.js';
import { sizeOf, uploadFile } from './upload-file.js';

const SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP', 'SIGQUIT'] as const;
const RETRY_FOR_MS = 30_000;
const EXTEND_WITH_MS_LEFT = 5 * 60_000;
/** The short step uses up what room is left. */
const EXTEND_BY_MS = [15 * 60_000, 60_000] as const;

interface Options {
  timeoutMs?: number;
  /** Whether to keep the benches for as long as the command runs and the rules allow. */
  extend: boolean;
  bitstream?: string;
  device?: string;
}

/** Waits for benches, runs a command that alone may use them, and releases them. Resolves with its exit code. */
export async function runReserved(request: object, command: string[], options: Options): Promise<number> {
  // Now, and not after an hour in the queue.
  if (options.bitstream !== undefined) await checkBitstream(options.bitstream);
  let child: ChildProcess | undefined;
  const interrupted = Promise.withResolvers<number>();
  for (const signal of SIGNALS) {
    process.on(signal, () => {
      if (!child) interrupted.resolve(exitCodeFor(signal));
      // A terminal has sent it to the command too, and many take a second Ctrl-C to mean "at once".
      else if (signal !== 'SIGINT' || !process.stdin.isTTY) child.kill(signal);
    });
  }

  const body = { request_id: randomUUID(), ...request };
  const asking = persistently(
    () => api<Reservation>('POST', '/reservations/for-command', body),
    RETRY_FOR_MS,
  );
  const asked = await asking;
  let finished = false;
  try {
    const ready = await Promise.race([prepare(asked, options.timeoutMs), interrupted.promise]);
    if (typeof ready === 'number') return ready;
    tell(stateText(ready.reservation));
    void keep(ready.reservation, options.extend, () => finished).catch(
      (error: unknown) => finished || tell(messageOf(error)),
    );
    const loaded = loadBitstream(ready.reservation, String(ready.env.BENCHGATE_TOKEN), options);
    const signalled = await Promise.race([loaded, interrupted.promise]);
    if (signalled !== undefined) return signalled;
    child = spawn(String(command[0]), command.slice(1), {
      stdio: 'inherit',
      env: { ...process.env, ...ready.env },
    });
    return await exitOf(child);
  } finally {
    finished = true;
    await release(asked, RETRY_FOR_MS).then(
      ({ next }) => next && tell(next),
      (error: unknown) =>
        tell(`Cannot release the reservation, which will end by itself: ${messageOf(error)}`),
    );
  }
}

async function prepare(
  asked: Reservation,
  timeoutMs?: number,
): Promise<{ reservation: Reservation; env: NodeJS.ProcessEnv }> {
  const reservation = await awaitStart(asked, timeoutMs);
  const { id, benches } = reservation;
  const { token } = await persistently(
    () => api<{ token: string }>('POST', `/reservations/${id}/token`),
    RETRY_FOR_MS,
  );
  const env = {
    BENCHGATE_URL: gatewayUrl(),
    BENCHGATE_TOKEN: token,
    BENCHGATE_BENCH: benches.join(','),
    BENCHGATE_RESERVATION: id,
  };
  return { reservation, env };
}

async function checkBitstream(path: string): Promise<void> {
  await sizeOf(path);
  const { token } = await persistently(
    () => api<{ token: { danger: string } }>('GET', '/status'),
    RETRY_FOR_MS,
  );
  const advice = 'Loading a bitstream is dangerous, so for CI make a token with --danger allow.';
  if (token.danger === 'deny') throw new BenchgateError('forbidden', advice);
  if (token.danger === 'ask')
    tell(`${advice} With this one, a person has to confirm the call, and you then run this again.`);
}

async function loadBitstream(
  { benches }: Reservation,
  token: string,
  { bitstream, device }: Options,
): Promise<undefined> {
  if (bitstream === undefined) return;
  const { sha256 } = await uploadFile(bitstream, { token });
  for (const name of benches) {
    const bench = device === undefined ? name : `${name}/${device}`;
    await callTool('use_bitstream', { bench, sha256 }, token).catch((error: unknown) => {
      if (!(error instanceof BenchgateError) || error.code !== 'ambiguous_target') throw error;
      throw new BenchgateError(
        error.code,
        `Say with --device which board gets the bitstream. ${error.message}`,
      );
    });
    tell(`${bench} runs ${bitstream} (sha256 ${sha256}) until the reservation ends.`);
  }
}

async function keep(reservation: Reservation, extend: boolean, isFinished: () => boolean): Promise<void> {
  let refusedAt: string | undefined;
  while (reservation.state === 'active') {
    const { id, endsAt = '' } = reservation;
    if (extend && Date.parse(endsAt) - Date.now() < EXTEND_WITH_MS_LEFT) {
      const extendBy = (milliseconds: number): Promise<unknown> =>
        api('POST', '/reservations/extend', { id, until: new Date(Date.parse(endsAt) + milliseconds) });
      await extendBy(EXTEND_BY_MS[0])
        .catch(() => extendBy(EXTEND_BY_MS[1]))
        .catch((error: unknown) => {
          if (refusedAt !== endsAt) tell(`Cannot extend the reservation. ${messageOf(error)}`);
          refusedAt = endsAt;
        });
    }
    reservation = await askAfter(reservation, Infinity);
  }
  if (!isFinished()) tell(`${stateText(reservation)} The command's calls are refused from now on.`);
}

function exitOf(child: ChildProcess): Promise<number> {
  return new Promise((resolve) => {
    child.once('exit', (code, signal) => resolve(signal ? exitCodeFor(signal) : Number(code)));
    child.once('error', (error) => {
      tell(`Cannot run ${child.spawnfile}: ${error.message}`);
      resolve(127);
    });
  });
}

function exitCodeFor(signal: NodeJS.Signals): number {
  return 128 + constants.signals[signal];
}
