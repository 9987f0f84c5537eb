import { Module } from '@nestjs/common';
import { AuditModule } from '../audit/audit.module.js';
import { IdentityModule } from '../identity/identity.module.js';
import { Benches } from './benches.js';
import { DeviceStates } from './device-states.js';
import { Enrolment } from './enrolment.js';
import { Errands } from './errands.js';
import { Grants } from './grants.js';
import { LinkServer } from './link-server.js';
import { Links } from './links.js';
import { OfflineWatch } from './offline-watch.js';
import { ReplicaDuties } from './replica-duties.js';
import { Whereabouts } from './whereabouts.js';

const services = [Benches, Enrolment, Grants, Links, LinkServer, Whereabouts, DeviceStates, Errands];

@Module({
  imports: [AuditModule, IdentityModule],
  providers: [...services, OfflineWatch, ReplicaDuties],
  exports: services,
})
export class LinksModule {}
