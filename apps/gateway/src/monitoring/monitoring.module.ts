import { Module } from '@nestjs/common';
import { AuditModule } from '../audit/audit.module.js';
import { FeaturesModule } from '../features/features.module.js';
import { IdentityModule } from '../identity/identity.module.js';
import { LinksModule } from '../links/links.module.js';
import { McpModule } from '../mcp/mcp.module.js';
import { ReservationsModule } from '../reservations/reservations.module.js';
import { MetricsController } from './metrics.controller.js';
import { Readings } from './readings.js';

@Module({
  imports: [AuditModule, IdentityModule, LinksModule, ReservationsModule, FeaturesModule, McpModule],
  controllers: [MetricsController],
  providers: [Readings],
})
export class MonitoringModule {}
