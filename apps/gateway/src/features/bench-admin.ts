import { Injectable } from '@nestjs/common';
import { z } from 'zod';
import { nameSchema } from '#contracts/names';
import { Benches } from '../links/benches.js';
import { Enrolment } from '../links/enrolment.js';
import { operation, type Feature } from './operation.js';

const named = z.strictObject({ bench: nameSchema });

@Injectable()
export class BenchAdmin implements Feature {
  readonly operations = [
    operation({
      name: 'add_bench',
      description:
        'Make the one-time join token for a bench. With `replace`, the key of a bench that has joined stops working.',
      permission: 'admin',
      route: 'POST /benches',
      input: named.extend({ replace: z.boolean().default(false) }),
      output: z.object({
        bench: z.string(),
        joinToken: z.string(),
        expiresAt: z.date(),
        command: z.string(),
      }),
      run: async (_, { bench, replace }) => {
        const { joinToken, expiresAt } = await this.enrolment.invite(bench, { replace });
        return {
          bench,
          joinToken,
          expiresAt,
          command: `benchgate edge --config bench.yaml --join ${joinToken}`,
        };
      },
    }),
    operation({
      name: 'remove_bench',
      description: 'Remove a bench and cut its link. Its history stays.',
      permission: 'admin',
      route: 'DELETE /benches/:bench',
      input: named,
      output: named,
      run: (_, { bench }) => this.benches.remove(bench).then(() => ({ bench })),
    }),
    operation({
      name: 'clear_quarantine',
      description: 'Put a quarantined bench back in service.',
      permission: 'admin',
      route: 'DELETE /benches/:bench/quarantine',
      input: named,
      output: named,
      run: (_, { bench }) => this.benches.clearQuarantine(bench).then(() => ({ bench })),
    }),
  ];

  constructor(
    private readonly benches: Benches,
    private readonly enrolment: Enrolment,
  ) {}
}
