import { Module } from '@nestjs/common';
import { LinksModule } from '../links/links.module.js';
import { PolicyModule } from '../policy/policy.module.js';
import { Catalog } from './catalog.js';
import { TargetResolver } from './target-resolver.js';

const services = [Catalog, TargetResolver];

@Module({ imports: [PolicyModule, LinksModule], providers: services, exports: services })
export class CatalogModule {}
