import { z } from 'zod';
import { BenchgateError } from '#contracts/errors';
import { SLOW_CALL_MS } from '#contracts/link';
import { isLoopback } from '#contracts/loopback';

const port = z.coerce.number().int().min(0).max(65_535);

/** A group's name may have "=" and "," in it, as one from LDAP does. */
const ROLE_OF_GROUP = /\s*(.+?)\s*=\s*(admin|engineer|viewer)\s*(?:,|$)/gy;

const rolesSchema = z
  .string()
  .refine(
    (text) => text.replace(ROLE_OF_GROUP, '') === '',
    'write it like lab-admins=admin,hardware=engineer,*=viewer',
  )
  .transform((text) => Array.from(text.matchAll(ROLE_OF_GROUP), ([, group, role]) => ({ group, role })));

const settingsSchema = z
  .object({
    dataDir: z.string(),
    host: z.string().default('127.0.0.1'),
    port: port.default(3737),
    grpcPort: port.optional(),
    publicUrl: z.url({ protocol: /^https?$/ }).optional(),
    grpcAddress: z.string().optional(),
    tls: z.boolean().default(false),
    tlsCert: z.string().optional(),
    tlsKey: z.string().optional(),
    behindProxy: z.boolean().default(false),
    DATABASE_URL: z.url({ protocol: /^postgres(ql)?$/ }).optional(),
    BENCHGATE_SECRET: z.string().min(32).optional(),
    BENCHGATE_OAUTH_CLIENT_HOSTS: z.string().default(''),
    BENCHGATE_OIDC_ISSUER: z
      .url({ protocol: /^https?$/ })
      .refine((url) => url.startsWith('https:') || isLoopback(new URL(url).hostname), {
        error: 'must be https',
        when: ({ issues }) => issues.length === 0,
      })
      .optional(),
    BENCHGATE_OIDC_CLIENT_ID: z.string().optional(),
    BENCHGATE_OIDC_CLIENT_SECRET: z.string().optional(),
    BENCHGATE_OIDC_ROLES: rolesSchema.optional(),
    BENCHGATE_OIDC_SCOPES: z.string().default('openid profile email'),
    BENCHGATE_OIDC_NAME_CLAIM: z.string().default('preferred_username'),
    BENCHGATE_OIDC_GROUPS_CLAIM: z.string().default('groups'),
    BENCHGATE_RATE_LIMIT: z.coerce.number().int().min(1).default(20_000),
    BENCHGATE_JOB_AFTER_MS: z.coerce.number().int().min(SLOW_CALL_MS).default(45_000),
    BENCHGATE_HOLD_IDLE_MS: z.coerce.number().int().min(1000).max(86_400_000).default(900_000),
    BENCHGATE_MAX_RESERVATION_MINUTES: z.coerce.number().int().min(1).max(100_000).default(1440),
    BENCHGATE_SECOND_APPROVER: z.stringbool().default(false),
    BENCHGATE_AUDIT_HEADS_DIR: z.string().optional(),
    BENCHGATE_AUDIT_RETENTION_DAYS: z.coerce.number().positive().optional(),
    BENCHGATE_ARTIFACT_DIR: z.string().optional(),
    BENCHGATE_ARTIFACT_DAYS: z.coerce.number().positive().max(36_500).default(30),
    BENCHGATE_ARTIFACT_GB: z.coerce.number().positive().default(20),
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
    BENCHGATE_LINK_SILENCE_MS: z.coerce.number().int().min(200).default(10_000),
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
    const variables = Object.entries(environment).filter(
      ([name, value]) => value && name === name.toUpperCase(),
    );
    const result = settingsSchema.safeParse({ ...Object.fromEntries(variables), ...flags });
    if (!result.success) {
      const problems = result.error.issues.map(
        ({ path, message }) => `${spelling(String(path[0]))}: ${message}`,
      );
      throw new BenchgateError('invalid_config', problems.join('\n'));
    }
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

function spelling(setting: string): string {
  return setting === setting.toUpperCase() ? setting : `--${setting.replace(/[A-Z]/g, '-$&').toLowerCase()}`;
}
