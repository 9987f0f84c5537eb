import { buffer } from 'node:stream/consumers';
import {
  INTERNAL_ERROR,
  INVALID_PARAMS,
  ProtocolError,
  ResourceNotFoundError,
  type ReadResourceResult,
  type Resource,
} from '@modelcontextprotocol/server';
import { Injectable } from '@nestjs/common';
import { z } from 'zod';
import type { ArtifactDescription } from '#contracts/artifacts';
import { BenchgateError } from '#contracts/errors';
import type { JsonObject } from '#contracts/json';
import { LIMITS } from '#contracts/limits';
import { ArtifactAccess } from '../artifacts/artifact-access.js';
import { ArtifactFiles } from '../artifacts/artifact-files.js';
import { idSchema, operation, type Operation } from '../features/operation.js';
import { Operations } from '../features/operations.js';
import type { Caller } from '../identity/caller.js';
import { Credentials } from '../identity/credentials.js';
import { JobStore, toolOfJob } from '../jobs/job-store.js';
import { operationRefusal } from '../policy/permissions.js';

const LISTED = 50;
const ARTIFACTS = 'benchgate://artifacts/';
const JOBS = 'benchgate://jobs/';
const JSON_TYPE = 'application/json';
const BINARY_TYPE = 'application/octet-stream';
const TEXT_TYPES: Partial<Record<ArtifactDescription['format'], string>> = {
  text: 'text/plain',
  json: JSON_TYPE,
  rows: 'application/x-ndjson',
};

export const RESOURCE_TEMPLATES = [
  {
    uriTemplate: `${ARTIFACTS}{artifact_id}`,
    name: 'artifact',
    description: `A stored capture or result, whole, of up to ${LIMITS.resourceBytes} bytes. The tool read_artifact reads part of any.`,
  },
  {
    uriTemplate: `${JOBS}{job_id}`,
    name: 'job',
    description: 'One of your script runs or slow calls, as the tool get_job shows it.',
    mimeType: JSON_TYPE,
  },
];

/** Artifacts and jobs as MCP resources. A read is authorised and recorded as a call of read_artifact or get_job. */
@Injectable()
export class Resources {
  private readonly getJob: Operation;
  private readonly readArtifact: Operation;

  constructor(
    private readonly operations: Operations,
    private readonly credentials: Credentials,
    private readonly artifacts: ArtifactAccess,
    private readonly files: ArtifactFiles,
    private readonly jobs: JobStore,
  ) {
    this.getJob = operations.named('get_job');
    this.readArtifact = operation({
      ...operations.named('read_artifact'),
      input: z.strictObject({ artifact_id: idSchema }),
      output: z.object({ mimeType: z.string(), text: z.string().optional(), blob: z.string().optional() }),
      run: (caller, { artifact_id }) => this.wholeArtifact(caller, artifact_id),
    });
  }

  /** The latest of each. Older ones can still be read. */
  async list(claimed: Caller): Promise<Resource[]> {
    const caller = await this.credentials.admit(claimed);
    const jobs = operationRefusal(caller, this.getJob) ? [] : await this.jobs.latest(caller, LISTED);
    const artifacts = operationRefusal(caller, this.readArtifact)
      ? []
      : await this.artifacts.list(caller, {}, LISTED);
    return [
      ...jobs.map((job) => ({
        uri: `${JOBS}${job.id}`,
        name: `${toolOfJob(job)} on ${job.bench}`,
        description: `A job that started at ${job.startedAt.toISOString()}.`,
        mimeType: JSON_TYPE,
      })),
      ...artifacts.map(({ id, description, bytes, tool, createdAt }) => ({
        uri: `${ARTIFACTS}${id}`,
        name: description.name,
        description: `An artifact of format ${description.format}, made by ${tool} at ${createdAt.toISOString()}.`,
        mimeType: TEXT_TYPES[description.format] ?? BINARY_TYPE,
        size: bytes,
      })),
    ];
  }

  async read(caller: Caller, uri: string): Promise<ReadResourceResult> {
    const run = async (reader: Operation, args: JsonObject): Promise<unknown> => {
      const result = await this.operations.run(caller, reader, args, { asTool: true });
      if (!result.error) return result.value;
      const { code, text } = result.error;
      if (code === 'not_found' || code === 'invalid_arguments') throw new ResourceNotFoundError(uri, text);
      throw new ProtocolError(
        code === 'forbidden' || code === 'limit_exceeded' ? INVALID_PARAMS : INTERNAL_ERROR,
        text,
      );
    };
    if (uri.startsWith(JOBS)) {
      const job = await run(this.getJob, { job_id: uri.slice(JOBS.length) });
      return { contents: [{ uri, mimeType: JSON_TYPE, text: JSON.stringify(job) }] };
    }
    if (!uri.startsWith(ARTIFACTS)) throw new ResourceNotFoundError(uri);
    const content = await run(this.readArtifact, { artifact_id: uri.slice(ARTIFACTS.length) });
    return { contents: [{ uri, ...(content as ArtifactContent) }] };
  }

  private async wholeArtifact(caller: Caller, id: string): Promise<ArtifactContent> {
    const artifact = await this.artifacts.findStored(caller, { id });
    if (artifact.bytes > LIMITS.resourceBytes)
      throw new BenchgateError(
        'limit_exceeded',
        `The artifact has ${artifact.bytes} bytes, and a resource at most ${LIMITS.resourceBytes}. The tool read_artifact reads a part, or summarises it.`,
      );
    const data = await buffer(this.files.read(artifact));
    const mimeType = TEXT_TYPES[artifact.description.format];
    return mimeType
      ? { mimeType, text: data.toString() }
      : { mimeType: BINARY_TYPE, blob: data.toString('base64') };
  }
}

type ArtifactContent = { mimeType: string } & ({ text: string } | { blob: string });
