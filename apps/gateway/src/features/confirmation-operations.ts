import { Injectable } from '@nestjs/common';
import { z } from 'zod';
import { patternsSchema } from '#contracts/names';
import { Confirmations } from '../calls/confirmations.js';
import { ConfirmationState, type Confirmation } from '../storage/generated/client.js';
import { idSchema, operation, type Feature } from './operation.js';

const identified = z.strictObject({ id: idSchema });

const confirmationSchema = z.object({
  id: z.string(),
  state: z.enum(ConfirmationState),
  user: z.string(),
  token: z.string(),
  client: z.string().nullable(),
  bench: z.string(),
  device: z.string(),
  serial: z.string(),
  tool: z.string(),
  arguments: z.unknown(),
  tools: z.array(z.string()).describe('What a standing one covers.'),
  decidedBy: z.string().nullable(),
  expiresAt: z.date(),
});

@Injectable()
export class ConfirmationOperations implements Feature {
  readonly operations = [
    operation({
      name: 'list_confirmations',
      description:
        "List the dangerous calls that wait for you, and what you have allowed for a hold: your own, and for an admin service accounts' too.",
      permission: 'user',
      route: 'GET /confirmations',
      input: z.strictObject({}),
      output: z.object({ confirmations: z.array(confirmationSchema) }),
      run: async (caller) => ({ confirmations: (await this.confirmations.open(caller)).map(shown) }),
    }),
    operation({
      name: 'get_confirmation',
      description: 'Show exactly what is asked, by whom, on which device.',
      permission: 'user',
      route: 'GET /confirmations/:id',
      input: identified,
      output: confirmationSchema,
      run: async (caller, { id }) => shown(await this.confirmations.find(caller, id)),
    }),
    operation({
      name: 'accept_confirmation',
      description:
        'Let this exact call through once, within five minutes. With `tools`, let that user call those on this bench until the hold ends.',
      permission: 'person',
      route: 'POST /confirmations/:id/accept',
      input: identified.extend({ tools: patternsSchema.min(1).optional() }),
      output: confirmationSchema,
      run: async (caller, { id, tools }) =>
        shown(await this.confirmations.decide(caller, id, tools ? 'standing' : 'accepted', tools)),
    }),
    operation({
      name: 'refuse_confirmation',
      description: 'Refuse this call, or take back an acceptance that has not been used.',
      permission: 'signed-in',
      route: 'POST /confirmations/:id/refuse',
      input: identified,
      output: confirmationSchema,
      run: async (caller, { id }) => shown(await this.confirmations.decide(caller, id, 'refused')),
    }),
  ];

  constructor(private readonly confirmations: Confirmations) {}
}

function shown(confirmation: Confirmation): z.input<typeof confirmationSchema> {
  return { ...confirmation, arguments: JSON.parse(confirmation.arguments) as unknown };
}
