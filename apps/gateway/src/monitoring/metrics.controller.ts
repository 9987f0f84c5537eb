import { Controller, Get, Req, Res } from '@nestjs/common';
import { RouteConfig } from '@nestjs/platform-fastify';
import { Registry } from '@prometheus-io/client';
import type { FastifyReply } from 'fastify';
import { BenchgateError } from '#contracts/errors';
import { hasAdminScope, type Caller } from '../identity/caller.js';
import { Credentials } from '../identity/credentials.js';
import { counted } from '../metrics.js';
import { Readings } from './readings.js';

@Controller()
export class MetricsController {
  private readonly registry: Registry;

  constructor(
    readings: Readings,
    private readonly credentials: Credentials,
  ) {
    this.registry = Registry.merge([counted, readings.registry]);
  }

  @Get('metrics')
  @RouteConfig({ permission: 'admin', takesMetricsToken: true })
  async metrics(@Req() { caller }: { caller?: Caller }, @Res() reply: FastifyReply): Promise<void> {
    if (caller && !hasAdminScope(await this.credentials.admit(caller)))
      throw new BenchgateError('forbidden', 'Metrics need BENCHGATE_METRICS_TOKEN, or the admin scope.');
    await reply.type(this.registry.contentType).send(await this.registry.metrics());
  }
}
