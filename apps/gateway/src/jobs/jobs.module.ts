import { Module } from '@nestjs/common';
import { AuditModule } from '../audit/audit.module.js';
import { CatalogModule } from '../catalog/catalog.module.js';
import { IdentityModule } from '../identity/identity.module.js';
import { LinksModule } from '../links/links.module.js';
import { PolicyModule } from '../policy/policy.module.js';
import { ReservationsModule } from '../reservations/reservations.module.js';
import { JobStore } from './job-store.js';
import { StrayCalls } from './stray-calls.js';
import { Supervisor } from './supervisor.js';

const services = [JobStore, Supervisor];

@Module({
  imports: [AuditModule, IdentityModule, PolicyModule, LinksModule, CatalogModule, ReservationsModule],
  providers: [...services, StrayCalls],
  exports: services,
})
export class JobsModule {}
