import { Injectable } from '@nestjs/common';
import type { FastifyInstance, FastifyRequest } from 'fastify';
import { BenchgateError } from '#contracts/errors';
import { isJsonObject, type JsonObject } from '#contracts/json';
import { Operations } from '../features/operations.js';
import { sendError } from '../http/error-filter.js';

export const API_ROOT = '/api/v1';

/** Serves each operation at its route. */
@Injectable()
export class RestRoutes {
  constructor(private readonly operations: Operations) {}

  install(server: FastifyInstance): void {
    for (const operation of this.operations.all) {
      const [method = '', path = ''] = operation.route.split(' ');
      server.route<{ Params: JsonObject; Querystring: JsonObject }>({
        method,
        url: API_ROOT + path,
        config: { permission: operation.permission },
        handler: async (request, reply) => {
          const args = { ...request.query, ...bodyOf(request), ...request.params };
          const result = await this.operations.run(request.caller, operation, args, { asTool: false });
          if (result.error) sendError(reply, result.error, result.callId);
          else reply.send(result.value);
          return reply;
        },
      });
    }
  }
}

export function bodyOf({ body = {} }: FastifyRequest): JsonObject {
  if (isJsonObject(body)) return body;
  throw new BenchgateError('invalid_arguments', 'The body must be a JSON object.');
}
