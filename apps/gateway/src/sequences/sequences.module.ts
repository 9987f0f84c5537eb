import { Module } from '@nestjs/common';
import { ArtifactsModule } from '../artifacts/artifacts.module.js';
import { CatalogModule } from '../catalog/catalog.module.js';
import { LinksModule } from '../links/links.module.js';
import { PolicyModule } from '../policy/policy.module.js';
import { Approvals } from './approvals.js';
import { Reviews } from './reviews.js';
import { RunPlanner } from './run-planner.js';
import { Runs } from './runs.js';
import { Sequences } from './sequences.js';

const services = [Approvals, Reviews, RunPlanner, Runs, Sequences];

@Module({
  imports: [PolicyModule, LinksModule, CatalogModule, ArtifactsModule],
  providers: services,
  exports: services,
})
export class SequencesModule {}
