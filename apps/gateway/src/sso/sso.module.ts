import { Module } from '@nestjs/common';
import { IdentityModule } from '../identity/identity.module.js';
import { IdentityProvider } from './identity-provider.js';
import { SsoUsers } from './sso-users.js';

const services = [IdentityProvider, SsoUsers];

@Module({ imports: [IdentityModule], providers: services, exports: services })
export class SsoModule {}
