import { Module } from '@nestjs/common';
import { FeaturesModule } from '../features/features.module.js';
import { RestRoutes } from './rest-routes.js';
import { ToolsController } from './tools.controller.js';

@Module({ imports: [FeaturesModule], controllers: [ToolsController], providers: [RestRoutes] })
export class RestModule {}
