import { Module, type DynamicModule } from '@nestjs/common';
import { HttpModule } from './http/http.module.js';
import { McpModule } from './mcp/mcp.module.js';
import { MonitoringModule } from './monitoring/monitoring.module.js';
import { ReplicasModule } from './replicas/replicas.module.js';
import { RestModule } from './rest/rest.module.js';
import { StorageModule } from './storage/storage.module.js';

@Module({ imports: [ReplicasModule, HttpModule, McpModule, MonitoringModule, RestModule] })
export class GatewayModule {
  static with(...instances: object[]): DynamicModule {
    return { module: GatewayModule, imports: [StorageModule.with(...instances)] };
  }
}
