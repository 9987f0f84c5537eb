import { Module } from '@nestjs/common';
import { Deliveries } from './deliveries.js';
import { Webhooks } from './webhooks.js';

@Module({ providers: [Webhooks, Deliveries], exports: [Webhooks] })
export class WebhooksModule {}
