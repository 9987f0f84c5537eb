import { Controller, Get, Param, Post, Req, Res } from '@nestjs/common';
import { RouteConfig } from '@nestjs/platform-fastify';
import type { FastifyReply, FastifyRequest } from 'fastify';
import { Cancellation } from '#contracts/cancellation';
import { SLOW_CALL_MS } from '#contracts/link';
import { Tools } from '../features/tools.js';
import { sendError } from '../http/error-filter.js';
import { HttpRefusal } from '../http/http-refusal.js';
import { API_ROOT } from '../http/session-cookie.js';
import { RequestKeys } from './request-keys.js';
import { bodyOf } from './rest-routes.js';

@Controller(`${API_ROOT}/tools`)
export class ToolsController {
  constructor(
    private readonly tools: Tools,
    private readonly keys: RequestKeys,
  ) {}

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
    const patienceMs = /\brespond-async\b/i.test(String(request.headers.prefer)) ? SLOW_CALL_MS : undefined;
    const cancellation = new Cancellation();
    reply.raw.on('close', () => cancellation.request());
    const key = request.headers['idempotency-key'];
    // A Stop needs no database, and a second one does no harm (P9).
    if (key !== undefined && tool !== 'stop_bench') await this.keys.assertFirst(request.caller, String(key));
    const result = await this.tools.call(request.caller, {
      tool,
      args: bodyOf(request),
      cancellation,
      patienceMs,
    });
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
}
