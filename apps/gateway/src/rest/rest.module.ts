import { Module } from '@nestjs/common';
import { FeaturesModule } from '../features/features.module.js';
import { RequestKeys } from './request-keys.js';
import { RestRoutes } from './rest-routes.js';
import { ToolsController } from './tools.controller.js';

@Module({ imports: [FeaturesModule], controllers: [ToolsController], providers: [RequestKeys, RestRoutes] })
export class RestModule {}
