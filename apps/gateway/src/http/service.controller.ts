import { Controller, Get } from '@nestjs/common';
import { RouteConfig } from '@nestjs/platform-fastify';
import type { JSONWebKeySet } from 'jose';
import { BenchgateError } from '#contracts/errors';
import { Addresses } from '../addresses.js';
import { CertificateAuthority } from '../identity/certificate-authority.js';
import { SigningKeys } from '../identity/signing-keys.js';
import { Mirror } from '../storage/mirror.js';

@Controller()
export class ServiceController {
  constructor(
    private readonly mirror: Mirror,
    private readonly signingKeys: SigningKeys,
    private readonly authority: CertificateAuthority,
    private readonly addresses: Addresses,
  ) {}

  @Get('healthz')
  @RouteConfig({ permission: 'public' })
  health(): object {
    return { status: 'ok' };
  }

  @Get('readyz')
  @RouteConfig({ permission: 'public' })
  async readiness(): Promise<object> {
    if (this.addresses.isWithdrawn) throw new BenchgateError('unavailable', 'This replica is stopping.');
    await this.mirror.catchUp();
    return { status: 'ok' };
  }

  @Get('ca.pem')
  @RouteConfig({ permission: 'public' })
  certificate(): string {
    return this.authority.certificate;
  }

  @Get('.well-known/jwks.json')
  @RouteConfig({ permission: 'public' })
  jwks(): JSONWebKeySet {
    return this.signingKeys.jwks;
  }
}
