import { fork } from 'node:child_process';
import { appEnvironment } from '../host/app-environment.js';

const DEADLINE_MS = 15_000;

/** As far as the probe got. It ends with either `serials` or `failure`. */
export interface LibraryProbe {
  library?: { path: string; version: string; axi: boolean };
  serials?: string[];
  failure?: string;
}

/** Loads the library and lists its boards as an app would, in a process that is free to crash or hang. */
export async function probeLibrary(): Promise<LibraryProbe> {
  const probe: LibraryProbe = {};
  const child = fork(new URL('probe-library-process.js', import.meta.url), {
    env: appEnvironment(),
    stdio: ['ignore', 'ignore', 'ignore', 'ipc'],
  });
  const { promise, resolve } = Promise.withResolvers<LibraryProbe>();
  const fail = (how: string): void => {
    const step = probe.library ? 'listing boards' : 'loading';
    const advice = 'Replug the boards and try again; if it recurs, reinstall the SDK.';
    resolve({ ...probe, failure: `The FrontPanel library ${how} while ${step}. ${advice}` });
  };
  const deadline = setTimeout(fail, DEADLINE_MS, `hung for ${DEADLINE_MS / 1000} s`);
  child.on('message', (news: LibraryProbe) => {
    Object.assign(probe, news);
    if (probe.serials ?? probe.failure) resolve(probe);
  });
  child.on('error', (error) =>
    resolve({ failure: `Cannot start a process for the library: ${error.message}` }),
  );
  child.on('close', (code, signal) => fail(`crashed (${signal ?? `exit code ${String(code)}`})`));
  return promise.finally(() => {
    clearTimeout(deadline);
    child.kill('SIGKILL');
  });
}
