import { Injectable } from '@nestjs/common';
import { create as contentDisposition } from 'content-disposition';
import { z } from 'zod';
import { artifactDescriptionSchema } from '#contracts/artifacts';
import { BenchgateError } from '#contracts/errors';
import { ArtifactAccess, type FoundArtifact } from '../artifacts/artifact-access.js';
import { ArtifactFiles, GROWING } from '../artifacts/artifact-files.js';
import { ArtifactStore } from '../artifacts/artifact-store.js';
import { rowsAsCsv, rowsAsJson } from '../artifacts/rows-text.js';
import { seriesAsCsv, seriesAsJson } from '../artifacts/series-text.js';
import { contentOf } from '../artifacts/series.js';
import type { Caller } from '../identity/caller.js';
import { readingSchema } from './artifact-reading.js';
import { OpenStreams } from './open-streams.js';
import { idSchema, operation, Streamed, streamedSchema, type Feature } from './operation.js';

const referenceSchema = z.object({
  artifact_id: z.string(),
  name: z.string(),
  bytes: z.number(),
  sha256: z.string(),
});

const listedSchema = referenceSchema.extend({
  ...artifactDescriptionSchema.shape,
  callId: z.string(),
  user: z.string().nullable(),
  bench: z.string().nullable(),
  tool: z.string(),
  sha256: z.string().optional().describe('Absent while a script is still adding to it.'),
  stored: z.boolean().describe('False while it is on its way from its bench.'),
  createdAt: z.date(),
  expiresAt: z.date(),
});

const downloadSchema = readingSchema.extend({ format: z.enum(['binary', 'csv', 'json']).default('binary') });

@Injectable()
export class ArtifactOperations implements Feature {
  readonly operations = [
    operation({
      name: 'upload_artifact',
      description: 'Store a file, such as a bitstream. A tool that takes one is given its `sha256`.',
      permission: 'writer',
      route: 'POST /artifacts',
      basic: true,
      takesBytes: true,
      input: artifactDescriptionSchema.pick({ name: true, format: true }),
      output: referenceSchema,
      run: async (_, description, entry, upload) => {
        if (!upload)
          throw new BenchgateError(
            'invalid_request',
            'Send the file as application/octet-stream, with its Content-Length.',
          );
        const artifact = await this.store.add(
          { callId: entry.id, bytes: upload.bytes, description },
          upload.chunks,
        );
        return { ...artifact, artifact_id: artifact.id, name: description.name };
      },
    }),
    operation({
      name: 'list_artifacts',
      description: 'List the artifacts of the calls that you may see, newest first.',
      permission: 'user',
      route: 'GET /artifacts',
      basic: true,
      input: z.strictObject({
        call: idSchema.optional().describe("Only this call's."),
        limit: z.coerce.number().int().min(1).max(10_000).default(50),
        before: idSchema.optional().describe('The last id of the page before.'),
      }),
      output: z.object({ artifacts: z.array(listedSchema) }),
      run: async (caller, { call: callId, before, limit }) => ({
        artifacts: (await this.access.list(caller, { callId, before }, limit)).map((found) => ({
          ...found,
          ...found.description,
          artifact_id: found.id,
          sha256: found.sha256.startsWith(GROWING) ? undefined : found.sha256,
        })),
      }),
    }),
    operation({
      name: 'download_artifact',
      description: 'Download an artifact as it is, or its numbers as CSV or JSON.',
      permission: 'user',
      route: 'GET /artifacts/:artifact_id/data',
      basic: true,
      input: downloadSchema,
      output: streamedSchema,
      run: async (caller, input, entry) => {
        const download = await this.download(
          caller,
          await this.access.findStored(caller, { id: input.artifact_id }),
          input,
        );
        await entry.commitIntent();
        entry.end('ok');
        return download;
      },
    }),
    operation({
      name: 'remove_artifact',
      description: 'Delete an artifact before it expires. The history keeps its call.',
      permission: 'writer',
      route: 'DELETE /artifacts/:artifact_id',
      input: z.strictObject({ artifact_id: idSchema }),
      output: referenceSchema,
      run: async (caller, { artifact_id }) => {
        const artifact = await this.access.find(caller, { id: artifact_id });
        await this.store.remove(artifact);
        return { ...artifact, artifact_id, name: artifact.description.name };
      },
    }),
  ];

  constructor(
    private readonly store: ArtifactStore,
    private readonly access: ArtifactAccess,
    private readonly files: ArtifactFiles,
    private readonly streams: OpenStreams,
  ) {}

  private async download(
    caller: Caller,
    artifact: FoundArtifact,
    { format, ...reading }: z.output<typeof downloadSchema>,
  ): Promise<Streamed> {
    const { name, format: stored } = artifact.description;
    const file = (
      type: string,
      chunks: AsyncIterable<string | Buffer>,
      fileName: string,
      bytes?: number,
    ): Streamed =>
      new Streamed(type, this.streams.whileAllowed(caller, chunks), {
        // What a device or a user has stored must never run as a page of this origin.
        'content-disposition': contentDisposition(fileName),
        'content-length': bytes,
      });
    const isWhole = (reading.as ?? reading.path) === undefined;
    if (format === 'binary' && !isWhole)
      throw new BenchgateError('invalid_arguments', '"as" and "path" go with CSV or JSON.');
    if (format === 'binary' || (format === stored && isWhole))
      return file('application/octet-stream', this.files.read(artifact), name, artifact.bytes);
    const read = (): AsyncIterable<Buffer> => this.files.read(artifact);
    const converted = (chunks: AsyncIterable<string>): Streamed =>
      file(format === 'csv' ? 'text/csv; charset=utf-8' : 'application/json', chunks, `${name}.${format}`);
    if (stored === 'rows' && isWhole)
      return converted(format === 'csv' ? await rowsAsCsv(read) : rowsAsJson(read));
    const series = await contentOf(this.files, artifact, reading);
    if (typeof series === 'string')
      throw new BenchgateError(
        'invalid_arguments',
        `Only numbers can be turned into ${format}. In JSON, "path" picks a list of them.`,
      );
    return converted(format === 'csv' ? seriesAsCsv(series) : seriesAsJson(series));
  }
}
