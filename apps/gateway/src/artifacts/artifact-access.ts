import { setTimeout as sleep } from 'node:timers/promises';
import { Injectable } from '@nestjs/common';
import { artifactDescriptionSchema, sha256Schema, type ArtifactDescription } from '#contracts/artifacts';
import { BenchgateError } from '#contracts/errors';
import type { Content } from '#contracts/hashed-file';
import { AuditWriter } from '../audit/audit-writer.js';
import { conditionsOf } from '../audit/history-entry.js';
import type { Caller } from '../identity/caller.js';
import { isWithinJwt, narrowed } from '../policy/history-access.js';
import { Database } from '../storage/database.js';
import { ArtifactFiles } from './artifact-files.js';

const ARRIVES_WITHIN_MS = 40_000;
const POLL_MS = 20;
const ROWS_PER_HASH = 100;

/** An artifact, with what the history says of the call that made it. */
export interface FoundArtifact extends Content {
  id: string;
  callId: string;
  description: ArtifactDescription;
  stored: boolean;
  createdAt: Date;
  expiresAt: Date;
  user: string | null;
  bench: string | null;
  device: string | null;
  tool: string;
}

interface Search {
  id?: string;
  callId?: string;
  sha256?: string;
  before?: string;
}

/** Finds artifacts for a caller, who sees just those whose call they may see in the history. */
@Injectable()
export class ArtifactAccess {
  constructor(
    private readonly database: Database,
    private readonly files: ArtifactFiles,
    private readonly writer: AuditWriter,
  ) {}

  /** Newest first. */
  async list(caller: Caller, search: Search, limit: number): Promise<FoundArtifact[]> {
    // The entry of a script's call may still be on its way to the database.
    await this.writer.commit();
    const { sql, values } = conditionsOf(narrowed(caller, {}));
    const conditions = [
      [search.id, 'AND artifacts.id ='],
      [search.callId, 'AND call_id ='],
      [search.sha256, 'AND sha256 ='],
      [search.before, 'AND artifacts.id <'],
    ].flatMap(([value, condition]) =>
      value === undefined ? [] : `${String(condition)} $${values.push(value)}`,
    );
    // A bench speaks only for its own calls.
    const { rows } = await this.database.query<FoundArtifact>({
      text: `SELECT artifacts.id, call_id AS "callId", sha256, bytes, description, stored, created_at AS "createdAt",
          expires_at AS "expiresAt", user_name AS "user", intent.bench, device, tool
        FROM artifacts JOIN audit_rows intent ON intent.id = call_id AND tool IS NOT NULL
        WHERE (artifacts.bench IS NULL OR artifacts.bench = intent.bench) ${sql} ${conditions.join(' ')}
        ORDER BY artifacts.id DESC LIMIT ${limit}`,
      values,
    });
    return rows
      .filter((row) => isWithinJwt(caller, row))
      .map((row) => ({ ...row, description: artifactDescriptionSchema.parse(row.description) }));
  }

  async find(caller: Caller, search: { id: string } | { sha256: string }): Promise<FoundArtifact> {
    if ('sha256' in search && !sha256Schema.safeParse(search.sha256).success)
      throw new BenchgateError(
        'invalid_arguments',
        'Name the artifact by its "sha256": 64 lower-case hex digits.',
      );
    const found = await this.list(caller, search, ROWS_PER_HASH);
    const best = found.find(({ stored }) => stored) ?? found[0];
    if (best) return best;
    throw new BenchgateError(
      'not_found',
      `You have no artifact ${Object.values(search).join()}. It may have expired, or still be on a bench that has no link. "benchgate artifact upload" adds a file.`,
    );
  }

  /** Waits for bytes that are on their way. */
  async findStored(caller: Caller, search: Parameters<typeof this.find>[1]): Promise<FoundArtifact> {
    for (const giveUpAt = Date.now() + ARRIVES_WITHIN_MS; Date.now() < giveUpAt; await sleep(POLL_MS)) {
      const artifact = await this.find(caller, search);
      const lack = artifact.stored ? undefined : await this.files.lackOfRoom(artifact.bytes);
      if (lack)
        throw new BenchgateError(
          'limit_exceeded',
          `The artifact is safe on its bench, and comes when it can. ${lack}`,
        );
      if (!artifact.stored) continue;
      if (await this.files.has(artifact.sha256)) return artifact;
      throw new BenchgateError(
        'not_found',
        "The artifact's file is gone from the gateway's artifact folder.",
      );
    }
    throw new BenchgateError('unavailable', 'The artifact is still on its way from its bench. Ask again.');
  }
}
