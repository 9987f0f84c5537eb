import { Module } from '@nestjs/common';
import { AuditModule } from '../audit/audit.module.js';
import { IdentityModule } from '../identity/identity.module.js';
import { Benches } from './benches.js';
import { Enrolment } from './enrolment.js';
import { Grants } from './grants.js';
import { LinkServer } from './link-server.js';
import { Links } from './links.js';
import { OfflineWatch } from './offline-watch.js';

const services = [Benches, Enrolment, Grants, Links, LinkServer];

@Module({ imports: [AuditModule, IdentityModule], providers: [...services, OfflineWatch], exports: services })
export class LinksModule {}
