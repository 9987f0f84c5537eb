import { hash } from 'node:crypto';
import { Controller, Get, Param, Post, Req, Res } from '@nestjs/common';
import { RouteConfig } from '@nestjs/platform-fastify';
import type { FastifyReply, FastifyRequest } from 'fastify';
import { LRUCache } from 'lru-cache';
import { Cancellation } from '#contracts/cancellation';
import { BenchgateError } from '#contracts/errors';
import { SLOW_CALL_MS } from '#contracts/link';
import { Tools } from '../features/tools.js';
import { sendError } from '../http/error-filter.js';
import { HttpRefusal } from '../http/http-refusal.js';
import { API_ROOT } from '../http/session-cookie.js';
import { Peers, type Topic } from '../replicas/peers.js';
import { bodyOf } from './rest-routes.js';

@Controller(`${API_ROOT}/tools`)
export class ToolsController {
  private readonly keysSeen = new LRUCache<string, true>({ max: 100_000 });

  private readonly keys: Topic<string, boolean>;

  constructor(
    private readonly tools: Tools,
    peers: Peers,
  ) {
    this.keys = peers.topic('key', (key) => this.isRepeat(key));
  }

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
    if (request.headers['idempotency-key'] !== undefined) await this.assertFirst(request);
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

  /** A browser sends a request again by itself when a connection breaks before the answer (P3). */
  private async assertFirst({ caller, headers }: FastifyRequest): Promise<void> {
    const key = hash('sha256', `${caller.user.id} ${String(headers['idempotency-key'])}`);
    // Every replica learns the key before the call runs, so it outlives this one.
    if (this.isRepeat(key) || (await this.keys.askAll(key)).includes(true))
      throw new BenchgateError(
        'outcome_unknown',
        'A request with this Idempotency-Key came before, so this one was not run. The history says how the first ended.',
      );
  }

  private isRepeat(key: string): boolean {
    const wasSeen = this.keysSeen.has(key);
    this.keysSeen.set(key, true);
    return wasSeen;
  }
}
