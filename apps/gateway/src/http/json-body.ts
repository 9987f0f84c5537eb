import type { FastifyRequest } from 'fastify';
import { messageOf } from '#contracts/errors';
import { assertExactNumbers } from '#contracts/json';
import { LIMITS } from '#contracts/limits';
import { nestsTooDeeply } from '#rules/nesting';
import { HttpRefusal } from './http-refusal.js';

const utf8 = new TextDecoder('utf-8', { fatal: true });

export function parseJsonBody(
  _: FastifyRequest,
  bytes: Buffer,
  done: (error: Error | null, body?: unknown) => void,
): void {
  let body: unknown;
  try {
    const text = utf8.decode(bytes);
    if (text) body = JSON.parse(text);
    if (nestsTooDeeply(body))
      throw new HttpRefusal(
        400,
        'limit_exceeded',
        `The body nests deeper than ${LIMITS.nestingDepth} levels.`,
      );
    assertExactNumbers(text);
  } catch (error) {
    return done(
      error instanceof HttpRefusal
        ? error
        : new HttpRefusal(400, 'invalid_json', `The body is not usable JSON: ${messageOf(error)}.`),
    );
  }
  done(null, body);
}
