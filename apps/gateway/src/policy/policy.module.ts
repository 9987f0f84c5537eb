import { Module } from '@nestjs/common';
import { AccessPolicy } from './access-policy.js';
import { Groups } from './groups.js';
import { Policies } from './policies.js';

const services = [AccessPolicy, Groups, Policies];

@Module({ providers: services, exports: services })
export class PolicyModule {}
