import { Module } from '@nestjs/common';
import { AuditModule } from '../audit/audit.module.js';
import { CallsModule } from '../calls/calls.module.js';
import { CatalogModule } from '../catalog/catalog.module.js';
import { IdentityModule } from '../identity/identity.module.js';
import { LinksModule } from '../links/links.module.js';
import { BenchAdmin } from './bench-admin.js';
import { BenchStatus } from './bench-status.js';
import { History } from './history.js';
import type { Feature } from './operation.js';
import { FEATURES, Operations } from './operations.js';
import { Tools } from './tools.js';

const features = [BenchStatus, BenchAdmin, History];

@Module({
  imports: [AuditModule, IdentityModule, LinksModule, CatalogModule, CallsModule],
  providers: [
    ...features,
    { provide: FEATURES, inject: features, useFactory: (...all: Feature[]) => all },
    Operations,
    Tools,
  ],
  exports: [Operations, Tools],
})
export class FeaturesModule {}
