import { Module } from '@nestjs/common';
import { AuditHistory } from './audit-history.js';
import { AuditLog } from './audit-log.js';
import { AuditWriter } from './audit-writer.js';

const services = [AuditWriter, AuditLog, AuditHistory];

@Module({ providers: services, exports: services })
export class AuditModule {}
