import { Global, Module } from '@nestjs/common';
import { Peers } from './peers.js';
import { Roster } from './roster.js';
import { SharedNews } from './shared-news.js';

@Global()
@Module({ providers: [Peers, Roster, SharedNews], exports: [Peers, Roster] })
export class ReplicasModule {}
