import { hash } from 'node:crypto';
import { Controller, Get, Param, Post, Req, Res } from '@nestjs/common';
import { RouteConfig } from '@nestjs/platform-fastify';
import type { FastifyReply, FastifyRequest } from 'fastify';
import { LRUCache } from 'lru-cache';
import { Cancellation } from '#contracts/cancellation';
import { BenchgateError } from '#contracts/errors';
import { Tools } from '../features/tools.js';
import { sendError } from '../http/error-filter.js';
import { HttpRefusal } from '../http/http-refusal.js';
import { API_ROOT } from './open-api.js';
import { bodyOf } from './rest-routes.js';

@Controller(`${API_ROOT}/tools`)
export class ToolsController {
  private readonly keysSeen = new LRUCache<string, true>({ max: 100_000 });

  constructor(private readonly tools: Tools) {}

  @Get()
  @RouteConfig({ permission: 'user' })
  async list(@Req() { caller }: FastifyRequest): Promise<object> {
    return { tools: await this.tools.listNow(caller) };
  }

  @Post(':tool')
  @RouteConfig({ permission: 'user' })
  async call(
    @Param('tool') tool: string,
    @Req() request: FastifyRequest,
    @Res() reply: FastifyReply,
  ): Promise<void> {
    this.assertFirst(request);
    const cancellation = new Cancellation();
    reply.raw.on('close', () => cancellation.request());
    const result = await this.tools.call(request.caller, { tool, args: bodyOf(request), cancellation });
    // Clients repeat a 429, and a script that met a limit has run in part.
    const error =
      result.error && result.output
        ? new HttpRefusal(409, result.error.code, result.error.message)
        : undefined;
    if (result.error) return sendError(reply, error ?? result.error, result.callId, result.notice);
    const { callId, target, value, becameJob, notice, output } = result;
    const about = JSON.stringify({
      callId,
      bench: target?.bench.name,
      device: target?.device?.name,
      notice,
      ...output,
    });
    reply
      .status(200)
      .type('application/json')
      .send(`${about.slice(0, -1)},${becameJob ? `"jobId":"${callId}"` : `"result":${value}`}}`);
  }

  /** A browser sends a request again by itself when a connection breaks before the answer (P3). */
  private assertFirst({ caller, headers }: FastifyRequest): void {
    if (headers['idempotency-key'] === undefined) return;
    const key = hash('sha256', `${caller.user.id} ${String(headers['idempotency-key'])}`);
    if (this.keysSeen.has(key))
      throw new BenchgateError(
        'outcome_unknown',
        'A request with this Idempotency-Key came before, so this one was not run. The history says how the first ended.',
      );
    this.keysSeen.set(key, true);
  }
}
