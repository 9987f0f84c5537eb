import { parse } from 'node:path';
import type { Command } from 'commander';
import { BenchgateError, messageOf } from '#contracts/errors';
import { RUN_JAVASCRIPT } from '#contracts/script-run';
import type { Progress } from '#contracts/tools';
import { readConfigFile } from '#rules/config-file';
import { api } from './api.js';
import { assertCreatable, download } from './artifact-commands.js';
import { clientCommand, segment } from './client-command.js';
import { duration } from './flag-values.js';
import { cancelOnSignal, followJob, resultOf, type Job } from './follow-job.js';
import { table, tell } from './output.js';
import { localTime } from './reservation-text.js';
import { parseArguments, startCall, tellOutput } from './tool-commands.js';

interface Saved {
  name: string;
  version: number;
  description: string;
  user: string;
  createdAt: string;
}

interface RunFlags {
  bench?: string;
  timeout?: number;
  readOnly?: true;
  records?: string;
}

export function addScriptCommands(program: Command): void {
  const script = program.command('script').description('run, save and list scripts');

  clientCommand(script, {
    usage: 'run <file-or-name> [json]',
    summary: 'run a file, or a saved script by name or name@version; it fails if the script throws',
    flags: {
      '--bench <bench>': 'the bench, or bench/device',
      '--timeout <duration>': ['stop it after this long (default: 30s)', duration],
      '--read-only': 'give it only read-only tools, and take no hold',
      '--records <file>': 'write its records to this new CSV file, even if it fails',
    },
    run: ([source, json], flags: RunFlags) => runScript(String(source), json, flags),
    show: (result) => JSON.stringify(result, null, 2),
  });

  clientCommand(script, {
    usage: 'save <file>',
    summary: 'save a file as the next version of a script',
    flags: {
      '--name <name>': "default: the file's, without its ending",
      '--description <text>': 'what it does',
      '--parameters <json>': 'the JSON Schema of its arguments',
    },
    run: async ([file = ''], { parameters, ...flags }: { parameters?: string }) =>
      api<Saved>('POST', '/scripts', {
        name: parse(file).name,
        code: await readScript(file),
        parameters: parameters === undefined ? undefined : parseArguments(parameters),
        ...flags,
      }),
    show: ({ name, version }) => `Saved as ${name}@${version}.`,
  });

  clientCommand(script, {
    usage: 'list',
    summary: 'list the saved scripts',
    run: async () => (await api<{ scripts: Saved[] }>('GET', '/scripts')).scripts,
    show: (scripts) =>
      table(
        ['NAME', 'VERSION', 'BY', 'SAVED', 'DESCRIPTION'],
        scripts.map((each) => [
          each.name,
          each.version,
          each.user,
          localTime(each.createdAt),
          each.description,
        ]),
      ),
  });

  clientCommand(script, {
    usage: 'show <name>',
    summary: "print a saved script's source, by name or name@version",
    run: ([name]) => api<{ code: string }>('GET', `/scripts/${segment(name)}`),
    show: ({ code }) => code.replace(/\n$/, ''),
  });

  clientCommand(script, {
    usage: 'remove <name>',
    summary: 'remove a saved script with all its versions',
    run: ([name]) => api<{ name: string }>('DELETE', `/scripts/${segment(name)}`),
    show: ({ name }) => `Removed ${name}.`,
  });

  clientCommand(script, {
    usage: 'types',
    summary: "print TypeScript declarations of a bench's tools, for an editor",
    flags: { '--bench <bench>': 'the bench, or bench/device' },
    run: (_, flags) =>
      api<{ typescript: string }>('GET', '/capabilities', { ...flags, format: 'typescript' }),
    show: ({ typescript }) => typescript.trimEnd(),
  });
}

async function runScript(source: string, json: string | undefined, flags: RunFlags): Promise<unknown> {
  const { bench, timeout, readOnly, records: file } = flags;
  if (file !== undefined) await assertCreatable(file);
  // By its spelling alone, so that a stray file never runs in place of a saved script.
  const isFile = /[\\/]|\.[cm]?[jt]s$/i.test(source);
  const answer = await startCall(RUN_JAVASCRIPT, {
    ...(isFile ? { code: await readScript(source) } : { script: source }),
    args: json === undefined ? undefined : parseArguments(json),
    bench,
    timeout_ms: timeout && Math.ceil(timeout),
    read_only: readOnly,
    background: true,
  });
  const ending: Omit<Job, 'state'> = answer.jobId ? await follow(answer.jobId) : answer;
  if (!ending.error) tellOutput(file === undefined ? ending : { logs: ending.logs });
  if (file !== undefined && ending.records)
    await download(`/artifacts/${ending.records.artifact_id}/data`, { format: 'csv' }, file).catch(
      (error: unknown) => {
        tell(`The script has run, but ${file} could not be written: ${messageOf(error)}`);
        tellOutput({ records: ending.records });
        process.exitCode = 1;
      },
    );
  return resultOf(ending);
}

/** An empty file would pass as a test. */
async function readScript(file: string): Promise<string> {
  const code = await readConfigFile(file);
  if (code.trim()) return code;
  throw new BenchgateError('invalid_arguments', `${file} is empty.`);
}

function follow(id: string): Promise<Job> {
  cancelOnSignal(id);
  let last = '';
  const onProgress = ({ progress, total, message = '' }: Progress): void => {
    const line = `${progress}${total === undefined ? '' : `/${total}`} ${message}`.trim();
    if (line !== last) tell((last = line));
  };
  return followJob(id, { onProgress });
}
