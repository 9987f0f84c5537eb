import { Module } from '@nestjs/common';
import { CatalogModule } from '../catalog/catalog.module.js';
import { IdentityModule } from '../identity/identity.module.js';
import { PolicyModule } from '../policy/policy.module.js';
import { JobStore } from './job-store.js';
import { Supervisor } from './supervisor.js';

const services = [JobStore, Supervisor];

@Module({ imports: [IdentityModule, PolicyModule, CatalogModule], providers: services, exports: services })
export class JobsModule {}
