import { Injectable } from '@nestjs/common';
import { z } from 'zod';
import { AuditHistory } from '../audit/audit-history.js';
import { hasPermission } from '../policy/permissions.js';
import { operation, type Feature } from './operation.js';

@Injectable()
export class History implements Feature {
  readonly operations = [
    operation({
      name: 'get_history',
      description: 'Read the audit history, newest first.',
      permission: 'user',
      route: 'GET /audit',
      input: z.strictObject({ limit: z.coerce.number().int().min(1).max(10_000).default(50) }),
      run: async (caller, { limit }) => ({
        entries: await this.history.list({
          limit,
          user: hasPermission(caller, 'admin') ? undefined : caller.user.name,
        }),
      }),
    }),
  ];

  constructor(private readonly history: AuditHistory) {}
}
