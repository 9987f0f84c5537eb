import { z } from 'zod';
import { BenchgateError } from '#contracts/errors';
import { SLOW_CALL_MS } from '#contracts/link';
import { isLoopback } from '#contracts/loopback';
import { log } from './log.js';
import { flagOf, unknownVariables, variableOf } from './setting-names.js';

const port = z.coerce.number().int().min(0).max(65_535);
const toggle = z.union([z.boolean(), z.stringbool()], 'must be true or false');

/** A group's name may have "=" and "," in it, as one from LDAP does. */
const ROLE_OF_GROUP = /\s*(.+?)\s*=\s*(admin|engineer|viewer)\s*(?:,|$)/gy;

const rolesSchema = z
  .string()
  .refine(
    (text) => text.replace(ROLE_OF_GROUP, '') === '',
    'write it like lab-admins=admin,hardware=engineer,*=viewer',
  )
  .transform((text) => Array.from(text.matchAll(ROLE_OF_GROUP), ([, group, role]) => ({ group, role })));

/** `./dev test test/docs -u` writes docs/configuration.md from this. A name in camel case is a flag. */
export const settingsSchema = z
  .object({
    dataDir: z
      .string()
      .describe(
        'Holds the `secret` file, `ca.pem`, `audit-heads`, `artifacts` and the embedded database. By default it is in your user data folder.',
      ),
    host: z.string().default('127.0.0.1').describe('The address for both listeners.'),
    port: port.default(3737).describe('For MCP, REST and the dashboard. 0 picks free ports.'),
    grpcPort: port
      .optional()
      .describe('For edges. By default the one used last, else the next after `--port`.'),
    publicUrl: z
      .url({ protocol: /^https?$/ })
      .optional()
      .describe(
        'The URL that clients use, if it is not this host and port. Its host name passes the Host guard.',
      ),
    grpcAddress: z
      .string()
      .regex(/^[^\s/]+:\d+$/, 'write it like lab.example.com:3738')
      .optional()
      .describe(
        'The `host:port` that is written into join tokens. By default the public host and the gRPC port.',
      ),
    tls: toggle.default(false).describe('Serve [HTTPS](running.md#tls) on loopback too.'),
    tlsCert: z
      .string()
      .optional()
      .describe("A file with your own certificate chain in PEM, in place of the gateway's CA."),
    tlsKey: z.string().optional().describe("A file with that certificate's private key."),
    behindProxy: toggle
      .default(false)
      .describe('Serve plain HTTP, because a proxy in front ends TLS. Needs `--public-url`.'),
    DATABASE_URL: z
      .url({ protocol: /^postgres(ql)?$/ })
      .optional()
      .describe('A UTF-8 database on Postgres 15 or later. Without it, the embedded database is used.'),
    BENCHGATE_SECRET: z
      .string()
      .min(32)
      .optional()
      .describe("Seals the gateway's private keys. By default the `secret` file, made at the first start."),
    BENCHGATE_OAUTH_CLIENT_HOSTS: z
      .string()
      .default('')
      .describe(
        "Each private `host:port` from which an [OAuth client](sign-in.md)'s metadata may be fetched, separated by commas.",
      ),
    BENCHGATE_OIDC_ISSUER: z
      .url({ protocol: /^https?$/ })
      .refine((url) => url.startsWith('https:') || isLoopback(new URL(url).hostname), {
        error: 'must be https',
        when: ({ issues }) => issues.length === 0,
      })
      .optional()
      .describe(
        'The issuer of your [single sign-on](sign-in.md) provider. Needs the client id and the roles.',
      ),
    BENCHGATE_OIDC_CLIENT_ID: z.string().optional().describe("The gateway's client id at the provider."),
    BENCHGATE_OIDC_CLIENT_SECRET: z.string().optional().describe('Its secret. A public client has none.'),
    BENCHGATE_OIDC_ROLES: rolesSchema
      .optional()
      .describe(
        'Such as `lab-admins=admin,hardware=engineer,*=viewer`. The strongest that fits counts; `*` is everyone.',
      ),
    BENCHGATE_OIDC_SCOPES: z
      .string()
      .default('openid profile email')
      .describe('What is asked of the provider. Some need `groups` added.'),
    BENCHGATE_OIDC_NAME_CLAIM: z
      .string()
      .default('preferred_username')
      .describe("The claim with a user's name; failing that, `email`. What follows an `@` is left out."),
    BENCHGATE_OIDC_GROUPS_CLAIM: z.string().default('groups').describe("The claim with a user's groups."),
    BENCHGATE_RATE_LIMIT: z.coerce
      .number()
      .int()
      .min(1)
      .default(20_000)
      .describe('Requests a second for each token.'),
    BENCHGATE_JOB_AFTER_MS: z.coerce
      .number()
      .int()
      .min(SLOW_CALL_MS)
      .default(45_000)
      .describe('When a call becomes a [job](tools.md#jobs).'),
    BENCHGATE_HOLD_IDLE_MS: z.coerce
      .number()
      .int()
      .min(1000)
      .max(86_400_000)
      .default(900_000)
      .describe('How long an [automatic hold](reservations.md#the-automatic-hold) outlasts its last call.'),
    BENCHGATE_MAX_RESERVATION_MINUTES: z.coerce
      .number()
      .int()
      .min(1)
      .max(100_000)
      .default(1440)
      .describe('The longest reservation, extensions included.'),
    BENCHGATE_SECOND_APPROVER: z
      .stringbool()
      .default(false)
      .describe(
        'Whether a [sequence](sequences.md#review-and-approval) needs an approver who did not draft it.',
      ),
    BENCHGATE_AUDIT_HEADS_DIR: z
      .string()
      .optional()
      .describe(
        "Where the history's [signed heads](history.md#verifying-it) go. By default `audit-heads` in the data folder.",
      ),
    BENCHGATE_AUDIT_RETENTION_DAYS: z.coerce
      .number()
      .positive()
      .optional()
      .describe('How long the history is [kept](history.md#retention). By default for ever.'),
    BENCHGATE_ARTIFACT_DIR: z
      .string()
      .optional()
      .describe(
        'Where [artifacts](artifacts.md#retention-and-quota) are stored. By default `artifacts` in the data folder.',
      ),
    BENCHGATE_ARTIFACT_DAYS: z.coerce
      .number()
      .positive()
      .max(36_500)
      .default(30)
      .describe('How long an artifact is kept.'),
    BENCHGATE_ARTIFACT_GB: z.coerce.number().positive().default(20).describe('The quota for all artifacts.'),
    BENCHGATE_REPLICA_HOST: z
      .string()
      .optional()
      .describe(
        "The name or address at which other replicas reach this one's gRPC port. Default: --host, or the machine's name.",
      ),
    BENCHGATE_DRAIN_DELAY_MS: z.coerce
      .number()
      .int()
      .min(0)
      .max(60_000)
      .default(0)
      .describe('How long a stopping gateway goes on serving after /readyz starts to fail.'),
    BENCHGATE_LINK_SILENCE_MS: z.coerce
      .number()
      .int()
      .min(200)
      .default(10_000)
      .describe('How long a link may be silent before either end drops it.'),
    BENCHGATE_METRICS_TOKEN: z
      .string()
      .regex(/^\S{32,}$/, 'needs 32 characters or more, and no spaces')
      .optional()
      .describe('A bearer token that reads `/metrics` and nothing else. At least 32 characters.'),
  })
  .refine(({ tlsCert, tlsKey }) => !tlsCert === !tlsKey, {
    path: ['tlsCert'],
    error: 'goes together with --tls-key',
  })
  .refine((all) => !all.BENCHGATE_OIDC_ISSUER || (all.BENCHGATE_OIDC_CLIENT_ID && all.BENCHGATE_OIDC_ROLES), {
    path: ['BENCHGATE_OIDC_ISSUER'],
    error: 'needs BENCHGATE_OIDC_CLIENT_ID and BENCHGATE_OIDC_ROLES',
  })
  .refine(({ behindProxy, publicUrl }) => !behindProxy || publicUrl, {
    path: ['behindProxy'],
    error: 'needs --public-url',
  });

/** Command-line flags, by their camel-case names. */
export type GatewayFlags = Partial<Record<keyof z.input<typeof settingsSchema>, unknown>>;

export class GatewayConfig {
  readonly settings: z.output<typeof settingsSchema>;

  constructor(flags: GatewayFlags, environment: NodeJS.ProcessEnv) {
    const names = Object.keys(settingsSchema.shape);
    const variables = Object.fromEntries(
      names.map((name) => [name, environment[variableOf(name)] || undefined]),
    );
    const result = settingsSchema.safeParse({ ...variables, ...flags });
    const problems = (result.error?.issues ?? []).map(({ path, message }) => {
      const name = String(path[0]);
      return `${(name in flags ? flagOf(name) : undefined) ?? variableOf(name)}: ${message}`;
    });
    for (const { name, meant } of unknownVariables(environment, names.map(variableOf))) {
      // Any other may be a newer release's, or the operator's own.
      if (meant) problems.push(`${name}: there is no such setting. Did you mean ${meant}?`);
      else log.warn(`${name} is no setting of this gateway, and is ignored`);
    }
    if (!result.success || problems.length > 0)
      throw new BenchgateError('invalid_config', problems.join('\n'));
    this.settings = result.data;
  }

  get onLoopback(): boolean {
    return isLoopback(this.settings.host);
  }

  get servesOwnCa(): boolean {
    return this.servesTls && this.settings.tlsCert === undefined;
  }

  get servesTls(): boolean {
    const { tls, tlsCert, behindProxy } = this.settings;
    return tls || tlsCert !== undefined || !(this.onLoopback || behindProxy);
  }
}
