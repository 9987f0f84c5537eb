import { Module } from '@nestjs/common';
import { AuditModule } from '../audit/audit.module.js';
import { LinksModule } from '../links/links.module.js';
import { ArtifactAccess } from './artifact-access.js';
import { ArtifactFiles } from './artifact-files.js';
import { ArtifactStore } from './artifact-store.js';
import { LargeResults } from './large-results.js';
import { TransferService } from './transfer-service.js';

const services = [ArtifactAccess, ArtifactFiles, ArtifactStore, LargeResults];

@Module({ imports: [AuditModule, LinksModule], providers: [...services, TransferService], exports: services })
export class ArtifactsModule {}
