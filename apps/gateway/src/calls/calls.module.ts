import { Module } from '@nestjs/common';
import { AuditModule } from '../audit/audit.module.js';
import { CatalogModule } from '../catalog/catalog.module.js';
import { IdentityModule } from '../identity/identity.module.js';
import { LinksModule } from '../links/links.module.js';
import { PolicyModule } from '../policy/policy.module.js';
import { CallPath } from './call-path.js';

@Module({
  imports: [AuditModule, IdentityModule, PolicyModule, LinksModule, CatalogModule],
  providers: [CallPath],
  exports: [CallPath],
})
export class CallsModule {}
