import { Module } from '@nestjs/common';
import { AccessPolicy } from './access-policy.js';

@Module({ providers: [AccessPolicy], exports: [AccessPolicy] })
export class PolicyModule {}
