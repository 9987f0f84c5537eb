import { INTERNAL_ERROR, INVALID_REQUEST, PARSE_ERROR } from '@modelcontextprotocol/server';
import { Catch, HttpException, type ArgumentsHost, type ExceptionFilter } from '@nestjs/common';
import type { FastifyReply, FastifyRequest } from 'fastify';
import { BenchgateError, toBenchgateError } from '#contracts/errors';
import { LIMITS } from '#contracts/limits';
import { log } from '../log.js';
import { HttpRefusal, statusOf } from './http-refusal.js';

/** Answers every failed request in the shape that its adapter's clients expect. */
@Catch()
export class ErrorFilter implements ExceptionFilter {
  catch(thrown: unknown, host: ArgumentsHost): void {
    const request = host.switchToHttp().getRequest<FastifyRequest>();
    const reply = host.switchToHttp().getResponse<FastifyReply>();
    const error = explained(thrown);
    if (error.code === 'internal_error') log.error({ err: thrown }, 'A request failed unexpectedly');
    if (reply.sent) reply.raw.destroy();
    else if (request.routeOptions.url === '/mcp') refuse(reply, error).send(asJsonRpc(error));
    else sendError(reply, error);
  }
}

export function sendError(
  reply: FastifyReply,
  error: BenchgateError,
  callId?: string,
  notice?: string,
): void {
  refuse(reply, error).send({ error: { code: error.code, message: error.message, callId }, notice });
}

function refuse(reply: FastifyReply, error: BenchgateError): FastifyReply {
  if (error.code === 'unauthenticated' && !reply.hasHeader('www-authenticate'))
    reply.header('www-authenticate', 'Bearer realm="benchgate", error="invalid_token"');
  return reply.status(statusOf(error));
}

function asJsonRpc(error: BenchgateError): object {
  const code =
    error.code === 'invalid_json' ? PARSE_ERROR : statusOf(error) < 500 ? INVALID_REQUEST : INTERNAL_ERROR;
  return { jsonrpc: '2.0', id: null, error: { code, message: error.text } };
}

function explained(thrown: unknown): BenchgateError {
  if (thrown instanceof BenchgateError || !(thrown instanceof Error)) return toBenchgateError(thrown);
  const status =
    thrown instanceof HttpException
      ? thrown.getStatus()
      : 'statusCode' in thrown
        ? Number(thrown.statusCode)
        : 500;
  if (status === 404)
    return new BenchgateError('not_found', `${thrown.message}. MCP is at /mcp, and REST at /api/v1.`);
  if (status === 413)
    return new HttpRefusal(status, 'limit_exceeded', `The body is larger than ${LIMITS.requestBytes} bytes.`);
  if (status === 415)
    return new HttpRefusal(status, 'invalid_request', 'Content-Type must be application/json.');
  return status < 500 ? new HttpRefusal(status, 'invalid_request', thrown.message) : toBenchgateError(thrown);
}
