import { Module } from '@nestjs/common';
import { ArtifactsModule } from '../artifacts/artifacts.module.js';
import { AuditModule } from '../audit/audit.module.js';
import { CatalogModule } from '../catalog/catalog.module.js';
import { IdentityModule } from '../identity/identity.module.js';
import { InstrumentsModule } from '../instruments/instruments.module.js';
import { JobsModule } from '../jobs/jobs.module.js';
import { LinksModule } from '../links/links.module.js';
import { PolicyModule } from '../policy/policy.module.js';
import { ReservationsModule } from '../reservations/reservations.module.js';
import { ScriptsModule } from '../scripts/scripts.module.js';
import { SequencesModule } from '../sequences/sequences.module.js';
import { CallPath } from './call-path.js';
import { CallRouter } from './call-router.js';
import { Confirmations } from './confirmations.js';
import { Planners } from './planners.js';

@Module({
  imports: [
    AuditModule,
    IdentityModule,
    PolicyModule,
    LinksModule,
    CatalogModule,
    ArtifactsModule,
    ReservationsModule,
    JobsModule,
    ScriptsModule,
    SequencesModule,
    InstrumentsModule,
  ],
  providers: [CallPath, CallRouter, Confirmations, Planners],
  exports: [CallRouter, Confirmations, Planners],
})
export class CallsModule {}
