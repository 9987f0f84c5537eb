import { Controller, Delete, Get, Post, Req, Res } from '@nestjs/common';
import { RouteConfig } from '@nestjs/platform-fastify';
import type { FastifyReply, FastifyRequest } from 'fastify';
import { HttpRefusal } from '../http/http-refusal.js';
import { LegacyEra } from './legacy-era.js';
import { claimsModernEra, ModernEra } from './modern-era.js';

@Controller('mcp')
export class McpController {
  constructor(
    private readonly legacy: LegacyEra,
    private readonly modern: ModernEra,
  ) {}

  @Post()
  @RouteConfig({ permission: 'user' })
  post(@Req() request: FastifyRequest, @Res() reply: FastifyReply): Promise<void> {
    return (claimsModernEra(request) ? this.modern : this.legacy).post(request, reply);
  }

  @Get()
  @RouteConfig({ permission: 'user' })
  listen(@Req() request: FastifyRequest, @Res() reply: FastifyReply): void {
    this.legacy.listen(request, reply);
  }

  @Delete()
  @RouteConfig({ permission: 'user' })
  end(): never {
    throw new HttpRefusal(
      405,
      'invalid_request',
      'A session keeps nothing on the gateway, so it needs no ending.',
    );
  }
}
