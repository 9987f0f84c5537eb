import { Injectable } from '@nestjs/common';
import { z } from 'zod';
import { BenchgateError } from '#contracts/errors';
import { nameSchema } from '#contracts/names';
import { Catalog } from '../catalog/catalog.js';
import { Benches } from '../links/benches.js';
import { DeviceStates } from '../links/device-states.js';
import { Whereabouts } from '../links/whereabouts.js';
import { operation, type Feature } from './operation.js';

@Injectable()
export class LiveStates implements Feature {
  readonly operations = [
    operation({
      name: 'get_live_state',
      description:
        'Show what a device last published for those who watch it. This does not touch the device, and needs no hold.',
      permission: 'user',
      route: 'GET /benches/:bench/devices/:device/state',
      input: z.strictObject({ bench: nameSchema, device: nameSchema }),
      output: z.object({ state: z.unknown() }),
      run: async (caller, input) => {
        const bench = this.benches.named(input.bench);
        const placed = this.catalog.devicesOn(bench).find(({ device }) => device.name === input.device);
        if (!placed || !this.catalog.mayWatch(caller, placed))
          throw new BenchgateError(
            'not_found',
            `${bench.name} has no device "${input.device}" all of whose read-only tools you may call.`,
          );
        this.whereabouts.assertOnline(bench);
        return {
          state: JSON.parse((await this.states.now(bench.id)).get(input.device) ?? '{}') as unknown,
        };
      },
    }),
  ];

  constructor(
    private readonly benches: Benches,
    private readonly catalog: Catalog,
    private readonly states: DeviceStates,
    private readonly whereabouts: Whereabouts,
  ) {}
}
