import { open, rm, type FileHandle } from 'node:fs/promises';
import { pipeline } from 'node:stream/promises';
import type { Command } from 'commander';
import type { ArtifactReference } from '#contracts/artifacts';
import { BenchgateError, messageOf } from '#contracts/errors';
import { api, send } from './api.js';
import { clientCommand, segment } from './client-command.js';
import { number } from './flag-values.js';
import { table } from './output.js';
import { localTime } from './reservation-text.js';
import { uploadFile } from './upload-file.js';

interface Listed extends ArtifactReference {
  format: string;
  user: string | null;
  bench: string | null;
  tool: string;
  expiresAt: string;
}

export function addArtifactCommands(program: Command): void {
  const artifact = program.command('artifact').description('upload, list and download large data');

  clientCommand(artifact, {
    usage: 'upload <file>',
    summary: 'store a file, for a tool that takes one by its hash',
    flags: {
      '--format <format>': 'text, json, rows (JSON Lines), or a sample type such as i16 (default: bytes)',
    },
    run: ([file], flags) => uploadFile(String(file), flags),
    show: ({ artifact_id, bytes, sha256 }) =>
      `Stored ${bytes} bytes as artifact ${artifact_id}, with the sha256\n${sha256}`,
  });

  clientCommand(artifact, {
    usage: 'list',
    summary: 'list the artifacts of the calls that you may see, newest first',
    flags: {
      '--call <id>': "only this call's",
      '--limit <n>': ['how many (default: 50)', number],
      '--before <id>': 'older than this artifact',
    },
    run: async (_, flags) => (await api<{ artifacts: Listed[] }>('GET', '/artifacts', flags)).artifacts,
    show: (artifacts) =>
      table(
        ['ID', 'NAME', 'BYTES', 'FORMAT', 'USER', 'BENCH', 'TOOL', 'EXPIRES'],
        artifacts.map((each) => [
          each.artifact_id,
          each.name,
          each.bytes,
          each.format,
          each.user,
          each.bench,
          each.tool,
          localTime(each.expiresAt),
        ]),
      ),
  });

  clientCommand(artifact, {
    usage: 'download <id>',
    summary: 'write an artifact to a new file, or to stdout',
    flags: {
      '--out <file>': 'the file to make',
      '--format <format>': 'binary (the default), or for numbers and rows csv or json',
      '--as <type>': 'read the bytes as samples of this type, such as i16',
      '--path <path>': 'of JSON, the list of numbers, such as runs.0.values',
    },
    run: async ([id], { out, json, ...query }: { out?: string; json?: true }) => {
      await download(`/artifacts/${segment(id)}/data`, query, out);
      if (json && out !== undefined) console.log(JSON.stringify({ file: out }));
    },
  });

  clientCommand(artifact, {
    usage: 'remove <id>',
    summary: 'delete an artifact before it expires',
    run: ([id]) => api<ArtifactReference>('DELETE', `/artifacts/${segment(id)}`),
    show: ({ artifact_id }) => `Removed artifact ${artifact_id}.`,
  });
}

export async function download(route: string, query: object, out?: string): Promise<void> {
  if (out === undefined && process.stdout.isTTY)
    throw new BenchgateError('invalid_arguments', 'Give --out FILE, or redirect the output.');
  const response = await send('GET', route, query);
  const file = out === undefined ? undefined : await createFile(out);
  try {
    const { noteSpent } = await import('#contracts/spent-buffers');
    await pipeline(
      response.on('data', noteSpent),
      file?.createWriteStream({ highWaterMark: 2 ** 20 }) ?? process.stdout,
      {
        end: file !== undefined,
      },
    );
  } catch (error) {
    if (out !== undefined) await rm(out);
    throw new BenchgateError('unavailable', `The download is incomplete (${messageOf(error)}).`);
  }
}

/** Before work whose result would otherwise have nowhere to go. */
export async function assertCreatable(path: string): Promise<void> {
  await (await createFile(path)).close();
  await rm(path);
}

function createFile(path: string): Promise<FileHandle> {
  return open(path, 'wx').catch((error: unknown) => {
    throw new BenchgateError('invalid_arguments', `Cannot make ${path}: ${messageOf(error)}.`);
  });
}
