import { Injectable } from '@nestjs/common';
import { z } from 'zod';
import { Consents } from '../oauth/consents.js';
import { CONSENT_COOKIE } from '../oauth/terms.js';
import { operation, type Feature } from './operation.js';
import { tokenRequestOf, tokenRequestSchema } from './token-operations.js';

const asked = z.strictObject({ id: z.string().max(100), cookie: z.string().optional() });
const answered = z.object({ next: z.string().describe('Where the browser goes now.') });
const fromBrowser = { permission: 'signed-in', cookie: CONSENT_COOKIE } as const;

@Injectable()
export class ConsentOperations implements Feature {
  readonly operations = [
    operation({
      ...fromBrowser,
      name: 'get_consent',
      description: 'Show which client asks, in this browser, to act for you.',
      route: 'GET /consents/:id',
      input: asked,
      output: z.object({
        clientName: z.string(),
        clientHost: z.string().optional(),
        redirectUri: z.string(),
        isCli: z.boolean(),
      }),
      run: (_, input) => this.consents.describe(input),
    }),
    operation({
      ...fromBrowser,
      name: 'allow_client',
      description: 'Let the client act for you, within a scope like that of a token.',
      route: 'POST /consents/:id',
      input: asked.extend(tokenRequestSchema.omit({ user: true }).shape),
      output: answered.extend({ tokenId: z.string() }),
      run: (caller, { id, cookie, ...request }) =>
        this.consents.allow(caller, { id, cookie }, tokenRequestOf(request)),
    }),
    operation({
      ...fromBrowser,
      name: 'refuse_client',
      description: 'Send the client away.',
      route: 'DELETE /consents/:id',
      input: asked,
      output: answered,
      run: (_, input) => this.consents.refuse(input),
    }),
  ];

  constructor(private readonly consents: Consents) {}
}
