import { Readable } from 'node:stream';
import { Injectable } from '@nestjs/common';
import { parseCookie } from 'cookie';
import type { FastifyInstance, FastifyReply, FastifyRequest } from 'fastify';
import { BenchgateError } from '#contracts/errors';
import { isJsonObject, type JsonObject } from '#contracts/json';
import { Addresses } from '../addresses.js';
import { Streamed, Upload, type Declaration, type Entrance, type Operation } from '../features/operation.js';
import { Operations } from '../features/operations.js';
import { SigningIn } from '../features/signing-in.js';
import { sendError } from '../http/error-filter.js';
import { originOf } from '../http/gate.js';
import { API_ROOT, sessionCookie } from '../http/session-cookie.js';
import { openApiDocument, splitRoute } from './open-api.js';

type Request = FastifyRequest<{ Params: JsonObject; Querystring: JsonObject }>;

/** Serves each operation at its route. */
@Injectable()
export class RestRoutes {
  constructor(
    private readonly operations: Operations,
    private readonly signingIn: SigningIn,
    private readonly addresses: Addresses,
  ) {}

  install(server: FastifyInstance): void {
    const serve = (
      declared: Declaration,
      handle: (request: Request, reply: FastifyReply) => Promise<void>,
    ): void => {
      const { method, path } = splitRoute(declared);
      const handler = (request: Request, reply: FastifyReply): Promise<FastifyReply> =>
        handle(request, reply).then(() => reply);
      server.route({
        method,
        url: API_ROOT + path,
        config: { permission: declared.permission, takesBytes: declared.takesBytes },
        exposeHeadRoute: false,
        handler,
      });
    };
    const { entrances } = this.signingIn;
    for (const operation of this.operations.all)
      serve(operation, (request, reply) => this.run(operation, request, reply));
    for (const entrance of entrances)
      serve(entrance, (request, reply) => this.enter(entrance, request, reply));
    let document: object | undefined;
    server.get(
      `${API_ROOT}/openapi.json`,
      { config: { permission: 'public' } },
      () => (document ??= openApiDocument([...entrances, ...this.operations.all])),
    );
  }

  private async run(operation: Operation, request: Request, reply: FastifyReply): Promise<void> {
    const upload = request.body instanceof Upload ? request.body : undefined;
    const cookie = operation.cookie && {
      cookie: parseCookie(request.headers.cookie ?? '')[operation.cookie],
    };
    const args = { ...request.query, ...(upload ? {} : bodyOf(request)), ...request.params, ...cookie };
    const result = await this.operations.run(request.caller, operation, args, { asTool: false, upload });
    if (result.error) return sendError(reply, result.error, result.callId);
    const { value } = result;
    reply.header('cache-control', 'no-store');
    if (value instanceof Streamed) sendStreamed(reply, value);
    else reply.send(value);
  }

  private async enter(entrance: Entrance, request: Request, reply: FastifyReply): Promise<void> {
    const result = await this.operations.enter(
      { ...originOf(request), address: request.ip },
      entrance,
      bodyOf(request),
    );
    if (result.error) return sendError(reply, result.error, result.callId);
    const { user, session } = result.value;
    reply.header('set-cookie', sessionCookie(session, this.addresses));
    reply.send({ user, expiresAt: session.expiresAt });
  }
}

function sendStreamed(reply: FastifyReply, { contentType, chunks, headers }: Streamed): void {
  for (const [name, value] of Object.entries(headers)) if (value !== undefined) reply.header(name, value);
  reply
    .header('x-content-type-options', 'nosniff')
    .type(contentType)
    .send(Readable.from(chunks, { objectMode: false }));
}

export function bodyOf({ body = {} }: FastifyRequest): JsonObject {
  if (isJsonObject(body)) return body;
  throw new BenchgateError('invalid_arguments', 'The body must be a JSON object.');
}
