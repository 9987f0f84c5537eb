import { Module } from '@nestjs/common';
import { AuditHistory } from './audit-history.js';
import { AuditLog } from './audit-log.js';
import { AuditWriter } from './audit-writer.js';

import { AuditTail } from './audit-tail.js';
import { ChainSeals } from './chain-seals.js';
import { Chains } from './chains.js';
import { JobOwners } from './job-owners.js';
import { LiveEntries } from './live-entries.js';
import { Omissions } from './omissions.js';
import { Retention } from './retention.js';

const services = [
  ChainSeals,
  AuditWriter,
  Omissions,
  JobOwners,
  AuditLog,
  AuditHistory,
  AuditTail,
  LiveEntries,
  Chains,
  Retention,
];

@Module({ providers: services, exports: services })
export class AuditModule {}
