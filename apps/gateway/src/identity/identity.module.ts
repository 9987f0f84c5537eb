import { Module } from '@nestjs/common';
import { AuditModule } from '../audit/audit.module.js';
import { Credentials } from './credentials.js';
import { FirstUsers } from './first-users.js';
import { SigningKeys } from './signing-keys.js';

const services = [Credentials, FirstUsers, SigningKeys];

@Module({ imports: [AuditModule], providers: services, exports: services })
export class IdentityModule {}
