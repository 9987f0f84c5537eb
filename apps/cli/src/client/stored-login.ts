import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import envPaths from 'env-paths';
import { BenchgateError, messageOf } from '#contracts/errors';
import { replaceFile } from '#contracts/replace-file';

export interface Login {
  /** An origin. */
  url: string;
  token: string;
  tokenId?: string;
  /** The gateway's own CA, in PEM. */
  ca?: string;
}

const FOLDER = envPaths('benchgate', { suffix: '' }).config;
export const LOGIN_FILE = join(FOLDER, 'login.json');

let current: Login | null | undefined;

export function storedLogin(): Login | undefined {
  try {
    if (current === undefined)
      current = existsSync(LOGIN_FILE) ? (JSON.parse(readFileSync(LOGIN_FILE, 'utf8')) as Login) : null;
    return current ?? undefined;
  } catch (error) {
    throw new BenchgateError(
      'invalid_config',
      `Cannot read ${LOGIN_FILE} (${messageOf(error)}). Run "benchgate login URL" again.`,
    );
  }
}

/** For the length of this command. */
export function useLogin(login: Login): void {
  current = login;
}

export function storeLogin(login: Login): void {
  mkdirSync(FOLDER, { recursive: true, mode: 0o700 });
  replaceFile(LOGIN_FILE, JSON.stringify(login, null, 2));
  if (login.ca) writeFileSync(caFileOf(login), login.ca);
}

/** The same CA, for other programs. Each gateway has its own file, since their configurations name it. */
export function caFileOf({ url }: Login): string {
  return join(FOLDER, `${new URL(url).host.replace(/[^\w.-]/g, '_')}-ca.pem`);
}

export function forgetLogin(): void {
  rmSync(LOGIN_FILE, { force: true });
}
