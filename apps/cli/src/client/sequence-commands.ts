import { extname } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Command } from 'commander';
import { BenchgateError, messageOf } from '#contracts/errors';
import { RUN_SEQUENCE } from '#contracts/sequence-run';
import { readConfigFile } from '#rules/config-file';
import type { RunHead, StepRecord } from '#sequences/record';
import type { Remark } from '#sequences/sequence';
import { api, isPassing } from './api.js';
import { assertCreatable, download } from './artifact-commands.js';
import { clientCommand, segment } from './client-command.js';
import { duration, number } from './flag-values.js';
import { cancelOnSignal } from './follow-job.js';
import { table, tell } from './output.js';
import { startCall } from './tool-commands.js';

const EXIT_CODES: Record<string, number> = { pass: 0, fail: 2, error: 3, aborted: 4 };
const FORMAT_OF_ENDING: Record<string, string> = { xml: 'junit', htm: 'html' };
const PATIENCE_MS = 120_000;

interface Reviewed {
  name: string;
  reviews: { bench: string; problems: Remark[]; notes: Remark[] }[];
}

interface Draft extends Reviewed {
  id: string;
  version: number;
  state: string;
  user: string;
  url: string;
}

interface Run extends RunHead {
  url: string;
  current?: { step: number; prompt?: { message: string } };
  steps: StepRecord[];
}

interface RunFlags {
  serialNumber?: string;
  bench?: string;
  sequenceVersion?: number;
  timeout?: number;
  report?: string[];
}

export function addSequenceCommands(program: Command): void {
  const sequence = program.command('sequence').description('check, draft and run test sequences');
  const benchFlag = { '--bench <bench>': 'default: the benches that have its devices' };

  clientCommand(sequence, {
    usage: 'check <file>',
    summary: "check a file against a bench's tools and limits, and save nothing",
    flags: benchFlag,
    run: async ([file = ''], flags) => {
      const checked = await send<Reviewed>('/sequence-checks', file, flags);
      if (checked.reviews.every(({ problems }) => problems.length > 0)) process.exitCode = 1;
      return checked;
    },
    show: reviewText,
  });

  clientCommand(sequence, {
    usage: 'draft <file>',
    summary: 'save a file as the next version of its sequence, for a person to approve',
    flags: benchFlag,
    run: ([file = ''], flags) => send<Draft>('/sequences', file, flags),
    show: (draft) =>
      `${reviewText(draft)}\nVersion ${draft.version} of ${draft.id}: ${draft.state}. ${draft.url}`,
  });

  clientCommand(sequence, {
    usage: 'list',
    summary: 'list the sequences',
    run: async () => (await api<{ sequences: Draft[] }>('GET', '/sequences', { limit: 1000 })).sequences,
    show: (all) =>
      table(
        ['NAME', 'VERSION', 'STATE', 'BY', 'ID'],
        all.map(({ name, version, state, user, id }) => [name, version, state, user, id]),
      ),
  });

  clientCommand(sequence, {
    usage: 'run <id-or-name>',
    summary: 'run an approved sequence; it exits with 0 for pass, 2 for fail, 3 for error and 4 for aborted',
    flags: {
      '--serial-number <text>': 'of the board under test',
      '--bench <bench>': 'needed when it is approved for several',
      '--sequence-version <n>': ['default: the latest', number],
      '--timeout <duration>': ['default: worked out from its steps', duration],
      '--report <file>': [
        'write a report, whatever the verdict; may be repeated',
        (file, earlier: string[] = []) => [...earlier, file],
      ],
    },
    run: ([id], flags: RunFlags) => runSequence(String(id), flags),
    show: runText,
  });

  clientCommand(sequence, {
    usage: 'report <run-id>',
    summary: "write a run's report",
    flags: {
      '--out <file>': 'default: stdout',
      '--format <format>': "html, pdf, junit, csv or json; default: by the file's ending",
    },
    run: ([id], { out, format }: { out?: string; format?: string }) => writeReport(String(id), out, format),
  });
}

async function send<Result>(route: string, file: string, flags: object): Promise<Result> {
  return api<Result>('POST', route, { yaml: await readConfigFile(file), ...flags }).catch(
    (error: unknown) => {
      if (!(error instanceof BenchgateError)) throw error;
      throw new BenchgateError(
        error.code,
        error.message.replace(/^sequence(?=:\d)/, () => file),
      );
    },
  );
}

async function runSequence(
  id: string,
  { serialNumber, bench, sequenceVersion, timeout, report = [] }: RunFlags,
): Promise<Run> {
  if (serialNumber === undefined)
    throw new BenchgateError('invalid_arguments', "Give the board's --serial-number.");
  for (const file of report) await assertWritable(file, formatOf(file));
  const args = {
    id,
    bench,
    version: sequenceVersion,
    serial_number: serialNumber,
    timeout_ms: timeout && Math.ceil(timeout),
  };
  const { run_id: runId } = (await startCall(RUN_SEQUENCE, { ...args, background: true })).result as {
    run_id: string;
  };
  cancelOnSignal(runId);
  const run = await follow(runId);
  process.exitCode = EXIT_CODES[run.verdict];
  for (const file of report)
    await writeReport(runId, file).catch((error: unknown) => {
      tell(`The run has ended, but ${file} could not be written: ${messageOf(error)}`);
      process.exitCode ||= 1;
    });
  return run;
}

async function follow(id: string): Promise<Run> {
  let [heardAt, asked] = [Date.now(), 0];
  for (;;) {
    const run = await api<Run>('GET', `/runs/${id}`, { wait_seconds: 40 }).catch((error: unknown) => {
      if (isPassing(error) && Date.now() - heardAt < PATIENCE_MS) return undefined;
      throw new BenchgateError(
        'outcome_unknown',
        `Run ${id} may still be going, so do not repeat it. Following it failed with: ${messageOf(error)}`,
      );
    });
    if (run && run.verdict !== 'running') return run;
    if (run) heardAt = Date.now();
    if (run?.current?.prompt && asked !== run.current.step)
      tell(`${run.current.prompt.message}\nAnswer at ${run.url}`);
    asked = run?.current?.step ?? asked;
    await sleep(250);
  }
}

async function assertWritable(file: string, format: string): Promise<void> {
  if (!['html', 'pdf', 'junit', 'csv', 'json'].includes(format))
    throw new BenchgateError('invalid_arguments', `${file} must end in .html, .pdf, .xml, .csv or .json.`);
  await assertCreatable(file);
}

function formatOf(file: string): string {
  const ending = extname(file).slice(1).toLowerCase();
  return FORMAT_OF_ENDING[ending] ?? ending;
}

function writeReport(id: string, out?: string, format = out && formatOf(out)): Promise<void> {
  return download(`/runs/${segment(id)}/report`, { format }, out);
}

function reviewText({ name, reviews }: Reviewed): string {
  const lines = reviews.flatMap(({ bench, problems, notes }) => [
    `${name} ${problems.length > 0 ? 'cannot run' : 'fits'} on ${bench}.`,
    ...[...problems, ...notes].map(
      ({ line, step, text }) => `  line ${line}${step ? `, ${step}` : ''}: ${text}`,
    ),
  ]);
  return lines.join('\n') || 'You can see no bench to check it against.';
}

function runText({ verdict, reason, counts, steps, serial_number, url }: Run): string {
  const rows = steps.map((step) => [
    step.index,
    step.name,
    step.marginal ? 'close' : step.verdict,
    step.value === undefined ? '' : `${step.status ?? JSON.stringify(step.value)} ${step.unit ?? ''}`,
    step.limits?.text,
  ]);
  const tally = Object.entries(counts).flatMap(([what, count]) => (count > 0 ? `${count} ${what}` : []));
  const lines = [rows.length > 0 && table(['STEP', 'NAME', 'VERDICT', 'VALUE', 'LIMITS'], rows), reason];
  return [
    ...lines.filter(Boolean),
    `${serial_number}: ${verdict.toUpperCase()} (${tally.join(', ')}). ${url}`,
  ].join('\n');
}
