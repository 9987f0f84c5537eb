import { Injectable } from '@nestjs/common';
import { z } from 'zod';
import { sha256Schema } from '#contracts/artifacts';
import type { PublishedDevice } from '#contracts/catalog';
import { BenchgateError } from '#contracts/errors';
import { nameSchema } from '#contracts/names';
import { ArtifactAccess } from '../artifacts/artifact-access.js';
import { EventBus } from '../events/event-bus.js';
import type { Caller } from '../identity/caller.js';
import { Benches, isDeploying, type Bench } from '../links/benches.js';
import { Whereabouts } from '../links/whereabouts.js';
import { EdgeHolds } from '../reservations/edge-holds.js';
import { operation, type Feature } from './operation.js';
import { waitSchema } from './reservation-inputs.js';

const placeSchema = z.strictObject({
  bench: nameSchema,
  device: nameSchema.optional().describe('Default: the only one that allows deployment.'),
});

const deploymentSchema = z.object({
  bench: z.string(),
  device: z.string(),
  id: z.string().optional(),
  state: z.enum(['waiting', 'done', 'failed']),
  detail: z.string().optional(),
  running: z.string().nullable().describe("The package's hash; null for the app that bench.yaml names."),
  wanted: z.string().nullable().optional(),
  version: z.string().optional(),
  previous: z.string().nullable().optional(),
});

type Place = z.output<typeof placeSchema>;
type ShownDeployment = z.input<typeof deploymentSchema>;

/** Sends apps to benches. The edge decides when, and reports in its catalogue how it went. */
@Injectable()
export class AppDeployment implements Feature {
  readonly operations = [
    operation({
      name: 'deploy_app',
      description:
        "Have a device run an uploaded package once its bench is free; or with null, bench.yaml's app again.",
      permission: 'admin',
      route: 'PUT /benches/:bench/app',
      input: placeSchema.extend({ sha256: sha256Schema.nullable() }),
      output: deploymentSchema,
      run: async (caller, { sha256, ...place }, entry) => {
        const { name } = this.deviceAt(place);
        if (sha256) await this.artifacts.findStored(caller, { sha256 });
        return this.deploy(caller, { ...place, device: name }, sha256, entry.id);
      },
    }),
    operation({
      name: 'roll_back_app',
      description:
        'Take back the deployment that is waiting; or else have the device run the package that it ran before.',
      permission: 'admin',
      route: 'POST /benches/:bench/app/rollback',
      input: placeSchema,
      output: deploymentSchema,
      run: (caller, place, entry) => {
        const { name, deployment } = this.deviceAt(place);
        const { state, running } = this.show(place);
        const wanted = state === 'waiting' ? running : deployment?.previous;
        if (wanted === undefined) throw new BenchgateError('conflict', `${name} has run no other app.`);
        return this.deploy(caller, { ...place, device: name }, wanted, entry.id);
      },
    }),
    operation({
      name: 'get_deployment',
      description: "Show how a device's last deployment stands. It can wait for that to end.",
      permission: 'admin',
      route: 'GET /benches/:bench/app',
      input: placeSchema.extend({ wait_seconds: waitSchema }),
      output: deploymentSchema,
      run: async (_, { wait_seconds, ...place }) => {
        const hasEnded = (): boolean => {
          try {
            return this.show(place).state !== 'waiting';
          } catch {
            return true;
          }
        };
        await this.events.until(hasEnded, wait_seconds * 1000, { orStopping: true });
        return this.show(place);
      },
    }),
  ];

  constructor(
    private readonly benches: Benches,
    private readonly artifacts: ArtifactAccess,
    private readonly whereabouts: Whereabouts,
    private readonly edges: EdgeHolds,
    private readonly events: EventBus,
  ) {}

  private async deploy(
    { user }: Caller,
    place: Required<Place>,
    sha256: string | null,
    id: string,
  ): Promise<ShownDeployment> {
    await this.benches.deploy(place.bench, place.device, { id, sha256, by: user.name });
    return this.show(place);
  }

  private show(place: Place): ShownDeployment {
    const bench = this.benches.named(place.bench);
    const device = this.deviceAt(place);
    const { name, version, deployment: { running = null, previous, failure } = {} } = device;
    const { id, sha256: wanted } = bench.wantedApps.get(name) ?? {};
    const known = { bench: bench.name, device: name, id, running, wanted, version, previous };
    if (isDeploying(bench, device)) return { ...known, state: 'waiting', detail: this.obstacle(bench, name) };
    return { ...known, state: failure ? 'failed' : 'done', detail: failure };
  }

  private obstacle(bench: Bench, deviceName: string): string | undefined {
    const status = this.edges.lastStatus(bench.id);
    if (!this.whereabouts.online(bench)) return `${bench.name} is offline.`;
    if (status?.hold) return `${status.hold.user} holds ${bench.name}.`;
    if (status?.stopped) return `${bench.name} is stopped until a person resumes it.`;
    const isUnplugged = bench.devices.some(({ name, state }) => name === deviceName && state === 'unplugged');
    return isUnplugged ? `${deviceName} is unplugged.` : undefined;
  }

  private deviceAt({ bench, device }: Place): PublishedDevice {
    const named = this.benches.named(bench).devices.filter(({ name }) => (device ?? name) === name);
    if (named.length === 0)
      throw new BenchgateError('not_found', `${bench} has no device${device ? ` "${device}"` : ''}.`);
    const allowed = named.filter(({ deployment }) => deployment);
    const [only, another] = allowed;
    if (another)
      throw new BenchgateError(
        'ambiguous_target',
        `Name the device: ${allowed.map(({ name }) => name).join(', ')}.`,
      );
    if (only) return only;
    throw new BenchgateError(
      'forbidden',
      `${bench} takes no deployed code for ${device ?? 'any device'}. That needs "allowDeploy: true" on the device in its bench.yaml.`,
    );
  }
}
