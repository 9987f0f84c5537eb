import { Module } from '@nestjs/common';
import { ArtifactsModule } from '../artifacts/artifacts.module.js';
import { CatalogModule } from '../catalog/catalog.module.js';
import { PolicyModule } from '../policy/policy.module.js';
import { SavedScripts } from './saved-scripts.js';
import { ScriptPlanner } from './script-planner.js';

const services = [SavedScripts, ScriptPlanner];

@Module({ imports: [PolicyModule, CatalogModule, ArtifactsModule], providers: services, exports: services })
export class ScriptsModule {}
