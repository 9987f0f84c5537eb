import { Module } from '@nestjs/common';
import { AuditModule } from '../audit/audit.module.js';
import { IdentityModule } from '../identity/identity.module.js';
import { AuthorizationServer } from './authorization-server.js';
import { Consents } from './consents.js';
import { OAuthStore } from './oauth-store.js';

const services = [AuthorizationServer, Consents];

@Module({ imports: [AuditModule, IdentityModule], providers: [...services, OAuthStore], exports: services })
export class OAuthModule {}
