import { Module } from '@nestjs/common';
import { CatalogModule } from '../catalog/catalog.module.js';
import { PolicyModule } from '../policy/policy.module.js';
import { CommandPlanner } from './command-planner.js';
import { InstrumentJobPlanner } from './instrument-job-planner.js';

const services = [CommandPlanner, InstrumentJobPlanner];

@Module({ imports: [PolicyModule, CatalogModule], providers: services, exports: services })
export class InstrumentsModule {}
