import { z } from 'zod';
import { deriveKey } from '../storage/secret.js';

export const MANIFEST = 'benchgate-backup.json';
export const FORMAT = 1;

/** Every entry after the manifest is `sort/name`, and no name can leave its folder. */
export const ENTRY_NAME = /^(?<sort>heads|tables|artifacts|lost-artifacts)\/(?<name>\w[\w.-]*)$/;

/** What every version's manifest has, so that an older one can say why it refuses. */
export const versionSchema = z.object({
  format: z.number(),
  version: z.string(),
  migrations: z.array(z.string()),
});

export const manifestSchema = versionSchema.extend({
  takenAt: z.iso.datetime(),
  installation: z.uuid(),
  /** Absent if BENCHGATE_SECRET supplied it. */
  secret: z.string().optional(),
  secretCheck: z.string(),
  /** Enrolled edges dial it. */
  grpcPort: z.string().optional(),
  /** Each table's columns, in the order in which its rows have them. */
  tables: z.record(z.string(), z.array(z.string())),
});

export type Manifest = z.output<typeof manifestSchema>;

export function secretCheck(secret: string): string {
  return deriveKey(secret, 'backup check').toString('base64url');
}
