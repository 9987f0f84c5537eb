import { Module } from '@nestjs/common';
import { ArtifactsModule } from '../artifacts/artifacts.module.js';
import { AuditModule } from '../audit/audit.module.js';
import { CallsModule } from '../calls/calls.module.js';
import { CatalogModule } from '../catalog/catalog.module.js';
import { IdentityModule } from '../identity/identity.module.js';
import { JobsModule } from '../jobs/jobs.module.js';
import { LinksModule } from '../links/links.module.js';
import { OAuthModule } from '../oauth/oauth.module.js';
import { PolicyModule } from '../policy/policy.module.js';
import { ProfilesModule } from '../profiles/profiles.module.js';
import { ReservationsModule } from '../reservations/reservations.module.js';
import { ScriptsModule } from '../scripts/scripts.module.js';
import { SequencesModule } from '../sequences/sequences.module.js';
import { SsoModule } from '../sso/sso.module.js';
import { WebhooksModule } from '../webhooks/webhooks.module.js';
import { AppDeployment } from './app-deployment.js';
import { AppPages } from './app-pages.js';
import { ArtifactOperations } from './artifact-operations.js';
import { ArtifactReading } from './artifact-reading.js';
import { BenchAdmin } from './bench-admin.js';
import { BenchStatus } from './bench-status.js';
import { BenchView } from './bench-view.js';
import { Capabilities } from './capabilities.js';
import { ConfirmationOperations } from './confirmation-operations.js';
import { ConsentOperations } from './consent-operations.js';
import { CommandSearch } from './discovery/command-search.js';
import { InstrumentDiscovery } from './discovery/instrument-discovery.js';
import { ProfileDiscovery } from './discovery/profile-discovery.js';
import { GroupAdmin } from './group-admin.js';
import { History } from './history.js';
import { InstrumentJobs } from './instrument-jobs.js';
import { JobOperations } from './job-operations.js';
import { LiveStates } from './live-states.js';
import { LabEvents } from './live/lab-events.js';
import { OpenStreams } from './open-streams.js';
import type { Feature } from './operation.js';
import { FEATURES, Operations } from './operations.js';
import { OverrideAdmin } from './override-admin.js';
import { PolicyAdmin } from './policy-admin.js';
import { ProfileOperations } from './profile-operations.js';
import { ReplicaAdmin } from './replica-admin.js';
import { ReservationAdmin } from './reservation-admin.js';
import { ReservationOperations } from './reservation-operations.js';
import { ReservationView } from './reservation-view.js';
import { RunOperations } from './run-operations.js';
import { ScriptOperations } from './script-operations.js';
import { SequenceOperations } from './sequence-operations.js';
import { SigningIn } from './signing-in.js';
import { StopOperations } from './stop-operations.js';
import { TokenOperations } from './token-operations.js';
import { Tools } from './tools.js';
import { UserAdmin } from './user-admin.js';
import { UtilisationReport } from './utilisation-report.js';
import { WebhookAdmin } from './webhook-admin.js';

export const featureClasses = [
  AppDeployment,
  AppPages,
  ArtifactOperations,
  ArtifactReading,
  BenchStatus,
  BenchAdmin,
  Capabilities,
  CommandSearch,
  ConfirmationOperations,
  ConsentOperations,
  GroupAdmin,
  History,
  InstrumentDiscovery,
  InstrumentJobs,
  JobOperations,
  LabEvents,
  LiveStates,
  OverrideAdmin,
  PolicyAdmin,
  ProfileDiscovery,
  ProfileOperations,
  ReplicaAdmin,
  ReservationAdmin,
  ReservationOperations,
  RunOperations,
  ScriptOperations,
  SequenceOperations,
  SigningIn,
  StopOperations,
  TokenOperations,
  UserAdmin,
  UtilisationReport,
  WebhookAdmin,
];

@Module({
  imports: [
    AuditModule,
    IdentityModule,
    PolicyModule,
    OAuthModule,
    SsoModule,
    LinksModule,
    CatalogModule,
    ArtifactsModule,
    ProfilesModule,
    ReservationsModule,
    JobsModule,
    ScriptsModule,
    SequencesModule,
    WebhooksModule,
    CallsModule,
  ],
  providers: [
    ...featureClasses,
    { provide: FEATURES, inject: featureClasses, useFactory: (...all: Feature[]) => all },
    BenchView,
    OpenStreams,
    Operations,
    ReservationView,
    Tools,
  ],
  exports: [BenchView, Operations, SigningIn, Tools],
})
export class FeaturesModule {}
