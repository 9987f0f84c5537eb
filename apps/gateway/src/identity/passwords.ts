import { randomBytes, scrypt, timingSafeEqual } from 'node:crypto';
import { z } from 'zod';

const COST = { N: 2 ** 15, r: 8, p: 3 };

export const newPasswordSchema = z.string().min(12, 'use at least 12 characters').max(256);

/** One at a time, so that sign-ins cannot take up the thread pool that signs grants. */
let turn: Promise<unknown> = Promise.resolve();

export function randomPassword(): string {
  return randomBytes(15).toString('base64url');
}

export async function hashPassword(password: string): Promise<string> {
  const salt = randomBytes(16).toString('base64url');
  return [
    'scrypt',
    COST.N,
    COST.r,
    COST.p,
    salt,
    (await derive(password, salt, COST)).toString('base64url'),
  ].join('$');
}

/** Takes as long without a stored hash, so that timing does not tell which users exist. */
export async function passwordMatches(password: string, stored: string | null | undefined): Promise<boolean> {
  const [, N = COST.N, r = COST.r, p = COST.p, salt = '', expected] = stored?.split('$') ?? [];
  const derived = await derive(password, salt, { N: Number(N), r: Number(r), p: Number(p) });
  return expected !== undefined && timingSafeEqual(derived, Buffer.from(expected, 'base64url'));
}

function derive(password: string, salt: string, cost: typeof COST): Promise<Buffer> {
  const run = (): Promise<Buffer> =>
    new Promise((resolve, reject) => {
      scrypt(password.normalize('NFKC'), salt, 32, { ...cost, maxmem: 2 ** 28 }, (error, key) =>
        error ? reject(error) : resolve(key),
      );
    });
  return (turn = turn.then(run, run));
}
