import { Module } from '@nestjs/common';
import { APP_FILTER } from '@nestjs/core';
import { AuditModule } from '../audit/audit.module.js';
import { IdentityModule } from '../identity/identity.module.js';
import { ErrorFilter } from './error-filter.js';
import { Gate } from './gate.js';
import { ServiceController } from './service.controller.js';

@Module({
  imports: [AuditModule, IdentityModule],
  controllers: [ServiceController],
  providers: [Gate, { provide: APP_FILTER, useClass: ErrorFilter }],
})
export class HttpModule {}
