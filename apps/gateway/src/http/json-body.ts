import type { FastifyRequest } from 'fastify';
import { messageOf } from '#contracts/errors';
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
    if (bytes.length > 0) body = JSON.parse(utf8.decode(bytes));
  } catch (error) {
    return done(new HttpRefusal(400, 'invalid_json', `The body is not valid JSON: ${messageOf(error)}.`));
  }
  if (!nestsTooDeeply(body)) return done(null, body);
  done(new HttpRefusal(400, 'limit_exceeded', `The body nests deeper than ${LIMITS.nestingDepth} levels.`));
}
