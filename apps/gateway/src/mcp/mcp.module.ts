import { Module } from '@nestjs/common';
import { ArtifactsModule } from '../artifacts/artifacts.module.js';
import { FeaturesModule } from '../features/features.module.js';
import { IdentityModule } from '../identity/identity.module.js';
import { JobsModule } from '../jobs/jobs.module.js';
import { LegacyEra } from './legacy-era.js';
import { Listeners } from './listeners.js';
import { McpController } from './mcp.controller.js';
import { ModernEra } from './modern-era.js';
import { Resources } from './resources.js';
import { SdkServers } from './sdk-server.js';
import { Sessions } from './sessions.js';
import { ToolCalls } from './tool-calls.js';

@Module({
  imports: [ArtifactsModule, IdentityModule, JobsModule, FeaturesModule],
  controllers: [McpController],
  providers: [LegacyEra, ModernEra, Listeners, Resources, SdkServers, Sessions, ToolCalls],
  exports: [Listeners],
})
export class McpModule {}
