import { Injectable } from '@nestjs/common';
import { z } from 'zod';
import { VERSION } from '#contracts/version';
import { safeStepsOf } from '#rules/safe-states';
import { Addresses } from '../addresses.js';
import { GatewayConfig } from '../config.js';
import { hasAdminScope, isPerson, type Caller } from '../identity/caller.js';
import { CertificateAuthority } from '../identity/certificate-authority.js';
import { Whereabouts } from '../links/whereabouts.js';
import { benchSchema, BenchView, type ShownBench } from './bench-view.js';
import { operation, pageSchema, type Feature } from './operation.js';

const overviewSchema = z.object({
  version: z.string(),
  user: z.string(),
  role: z.string(),
  token: z.object({ id: z.string(), name: z.string(), danger: z.string(), expiresAt: z.date() }),
  benches: z.object({ total: z.number(), online: z.number() }),
});

/** What is in the lab, as far as the caller may see. */
@Injectable()
export class BenchStatus implements Feature {
  readonly operations = [
    operation({
      name: 'list_benches',
      description:
        "List the lab's benches with their state, holder, labels, notes and devices. Start here: a device's tools are named <kind>__<tool>, and take the bench's name as `bench`.",
      permission: 'user',
      route: 'GET /benches',
      tool: true,
      basic: true,
      input: pageSchema('benches', 10_000),
      output: z.object({ total: z.number(), benches: z.array(benchSchema) }),
      run: (caller, { limit, offset }) => {
        const visible = this.view.visibleTo(caller);
        return {
          total: visible.length,
          benches: visible.slice(offset, offset + limit).map((bench) => this.view.describe(caller, bench)),
        };
      },
    }),
    operation({
      name: 'get_status',
      description:
        'Show who you are and how many benches are online. With `bench`, show that bench in full, with the tools you may call on each device.',
      permission: 'user',
      route: 'GET /status',
      tool: true,
      basic: true,
      input: z.strictObject({ bench: z.string().optional().describe("A bench's name.") }),
      output: z.union([overviewSchema, benchSchema]),
      run: (caller, { bench }) => (bench === undefined ? this.overview(caller) : this.detail(caller, bench)),
    }),
    operation({
      name: 'get_identity',
      description: 'Show who you are, and how clients reach this gateway.',
      permission: 'user',
      route: 'GET /me',
      basic: true,
      input: z.strictObject({}),
      output: z.object({
        user: z.string(),
        role: z.string(),
        tokenId: z.string(),
        admin: z.boolean().describe('You may manage the lab.'),
        person: z.boolean().describe('You may confirm dangerous calls.'),
        version: z.string(),
        url: z.string(),
        caFingerprint: z
          .string()
          .optional()
          .describe('Of the certificate at /ca.pem, if clients must trust that.'),
      }),
      run: (caller) => ({
        user: caller.user.name,
        role: caller.user.role,
        tokenId: caller.credential.id,
        admin: hasAdminScope(caller),
        person: isPerson(caller),
        version: VERSION,
        url: this.addresses.url,
        caFingerprint: this.config.servesOwnCa ? this.authority.fingerprint : undefined,
      }),
    }),
  ];

  constructor(
    private readonly view: BenchView,
    private readonly whereabouts: Whereabouts,
    private readonly addresses: Addresses,
    private readonly config: GatewayConfig,
    private readonly authority: CertificateAuthority,
  ) {}

  private overview(caller: Caller): z.input<typeof overviewSchema> {
    const { user, credential } = caller;
    const benches = this.view.visibleTo(caller);
    return {
      version: VERSION,
      user: user.name,
      role: user.role,
      token: credential,
      benches: {
        total: benches.length,
        online: benches.filter((bench) => this.view.stateOf(bench) === 'online').length,
      },
    };
  }

  private detail(caller: Caller, name: string): ShownBench {
    const bench = this.view.named(caller, name);
    const link = this.whereabouts.online(bench);
    return {
      ...this.view.describe(caller, bench, { withTools: true }),
      safeState: safeStepsOf(bench),
      linkedSince: link && new Date(link.since),
    };
  }
}
