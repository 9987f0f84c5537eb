import { Module } from '@nestjs/common';
import { APP_FILTER } from '@nestjs/core';
import { AuditModule } from '../audit/audit.module.js';
import { IdentityModule } from '../identity/identity.module.js';
import { OAuthModule } from '../oauth/oauth.module.js';
import { SsoModule } from '../sso/sso.module.js';
import { ErrorFilter } from './error-filter.js';
import { Gate } from './gate.js';
import { OAuthRoutes } from './oauth-routes.js';
import { ServiceController } from './service.controller.js';
import { SsoController } from './sso.controller.js';

@Module({
  imports: [AuditModule, IdentityModule, OAuthModule, SsoModule],
  controllers: [ServiceController, SsoController],
  providers: [Gate, OAuthRoutes, { provide: APP_FILTER, useClass: ErrorFilter }],
})
export class HttpModule {}
