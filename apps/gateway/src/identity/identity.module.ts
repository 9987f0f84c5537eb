import { Module } from '@nestjs/common';
import { AuditModule } from '../audit/audit.module.js';
import { Credentials } from './credentials.js';
import { ExchangedTokens } from './exchanged-tokens.js';
import { FirstUsers } from './first-users.js';
import { Invitations } from './invitations.js';
import { LastUses } from './last-uses.js';
import { RateLimits } from './rate-limits.js';
import { SignInThrottle } from './sign-in-throttle.js';
import { SignIns } from './sign-ins.js';
import { SigningKeys } from './signing-keys.js';
import { Suspensions } from './suspensions.js';
import { Tokens } from './tokens.js';
import { Users } from './users.js';

const services = [
  Credentials,
  ExchangedTokens,
  FirstUsers,
  Invitations,
  RateLimits,
  SignIns,
  SigningKeys,
  Suspensions,
  Tokens,
  Users,
];

@Module({
  imports: [AuditModule],
  providers: [...services, LastUses, SignInThrottle],
  exports: services,
})
export class IdentityModule {}
