import { Injectable } from '@nestjs/common';
import { z } from 'zod';
import { BenchgateError } from '#contracts/errors';
import { nameSchema, patternsSchema } from '#contracts/names';
import { unmatchedPatterns } from '#rules/overrides';
import { Benches } from '../links/benches.js';
import { operation, type Feature } from './operation.js';

const overrideSchema = z.strictObject({
  bench: nameSchema,
  device: nameSchema,
  deny: patternsSchema.describe('Each is `bindings`, `script` or a tool pattern.'),
});

@Injectable()
export class OverrideAdmin implements Feature {
  readonly operations = [
    operation({
      name: 'list_overrides',
      description: 'List what admins have taken away from devices.',
      permission: 'admin',
      route: 'GET /overrides',
      input: z.strictObject({}),
      output: z.object({ overrides: z.array(overrideSchema) }),
      run: () => ({
        overrides: this.benches
          .all()
          .flatMap(({ name, overrides }) =>
            [...overrides].map(([device, deny]) => ({ bench: name, device, deny })),
          ),
      }),
    }),
    operation({
      name: 'add_override',
      description:
        "Take permissions or tools away from a device, for everyone. It cannot give what the app's manifest does not.",
      permission: 'admin',
      route: 'POST /overrides/:bench/:device',
      input: overrideSchema.extend({ deny: overrideSchema.shape.deny.min(1) }),
      output: overrideSchema,
      run: async (_, { bench, device, deny }) => {
        const published = this.benches.named(bench).devices.find(({ name }) => name === device);
        if (!published) throw new BenchgateError('not_found', `${bench} has no device ${device}.`);
        const [misspelt] = unmatchedPatterns(published, deny);
        if (misspelt)
          throw new BenchgateError('invalid_arguments', `"${misspelt}" fits none of the tools of ${device}.`);
        return {
          bench,
          device,
          deny: await this.benches.changeOverride(bench, device, (denied) => [
            ...new Set([...denied, ...deny]),
          ]),
        };
      },
    }),
    operation({
      name: 'remove_override',
      description: 'Give back some of what an admin took from a device, or without `deny` all of it.',
      permission: 'admin',
      route: 'DELETE /overrides/:bench/:device',
      input: overrideSchema.partial({ deny: true }),
      output: overrideSchema,
      run: async (_, { bench, device, deny }) => ({
        bench,
        device,
        deny: await this.benches.changeOverride(bench, device, (denied) => {
          const unknown = deny?.find((entry) => !denied.includes(entry));
          if (unknown || denied.length === 0)
            throw new BenchgateError(
              'not_found',
              `${bench}/${device} has no override${unknown ? ` "${unknown}"` : 's'}.`,
            );
          return denied.filter((entry) => deny && !deny.includes(entry));
        }),
      }),
    }),
  ];

  constructor(private readonly benches: Benches) {}
}
