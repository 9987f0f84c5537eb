import { Injectable } from '@nestjs/common';
import { z } from 'zod';
import { Benches } from '../links/benches.js';
import { Peers } from '../replicas/peers.js';
import { Database } from '../storage/database.js';
import { operation, type Feature } from './operation.js';

@Injectable()
export class ReplicaAdmin implements Feature {
  readonly operations = [
    operation({
      name: 'list_replicas',
      description:
        "List the gateway's replicas, with the benches that are linked to each. An embedded database has none.",
      permission: 'admin',
      route: 'GET /replicas',
      input: z.strictObject({}),
      output: z.object({
        replicas: z.array(
          z.object({
            id: z.string(),
            address: z.string(),
            version: z.string(),
            seenAt: z.date(),
            reached: z.boolean().describe('By the replica that answers.'),
            benches: z.array(z.string()),
          }),
        ),
      }),
      run: async () => ({
        replicas: (await this.database.prisma.replica.findMany({ orderBy: { address: 'asc' } })).map(
          (replica) => ({
            ...replica,
            reached: replica.id === this.peers.id || this.peers.reaches(replica.id),
            benches: this.benches.withIds(replica.benchIds).map(({ name }) => name),
          }),
        ),
      }),
    }),
  ];

  constructor(
    private readonly database: Database,
    private readonly peers: Peers,
    private readonly benches: Benches,
  ) {}
}
