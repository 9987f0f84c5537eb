import { Module } from '@nestjs/common';
import { LinksModule } from '../links/links.module.js';
import { ApprovedProfiles } from './approved-profiles.js';
import { ProfileDeployment } from './profile-deployment.js';
import { ProfileDrafts } from './profile-drafts.js';

const services = [ApprovedProfiles, ProfileDrafts];

@Module({ imports: [LinksModule], providers: [...services, ProfileDeployment], exports: services })
export class ProfilesModule {}
