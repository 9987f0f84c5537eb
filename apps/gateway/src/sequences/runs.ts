import { buffer } from 'node:stream/consumers';
import { Injectable, type OnModuleDestroy } from '@nestjs/common';
import { BenchgateError } from '#contracts/errors';
import { recordedText } from '#contracts/recorded-text';
import { versionsOf } from '#sequences/bind';
import { countsOf, reasonWith, stepsIn, type RunHead } from '#sequences/record';
import type { RunSummary } from '#sequences/tally';
import { ArtifactFiles, GROWING } from '../artifacts/artifact-files.js';
import { Catalog } from '../catalog/catalog.js';
import { EventBus } from '../events/event-bus.js';
import { hasAdminScope, type Caller } from '../identity/caller.js';
import { coversBench } from '../identity/scope.js';
import { Benches } from '../links/benches.js';
import { Whereabouts } from '../links/whereabouts.js';
import { log } from '../log.js';
import { Database } from '../storage/database.js';
import type { Job, SequenceApproval, SequenceRun } from '../storage/generated/client.js';
import type { Review } from './reviews.js';
import type { Version } from './sequences.js';

const SETTLE_EVERY_MS = 5000;
/** A run whose job was never stored, because its gateway went down first, has not begun by then. */
const BEGUN_WITHIN_MS = 60_000;

export type RunRow = Omit<SequenceRun, 'steps'>;

export interface RunFilter {
  sequenceId?: string;
  version?: number;
  bench?: string;
  serialNumber?: string;
  verdict?: string;
  before?: string;
}

export function headOf({ head }: RunRow): RunHead {
  return JSON.parse(head) as RunHead;
}

/** Test runs. A running one's steps are its job's records; when those are whole, they are copied here for good. */
@Injectable()
export class Runs implements OnModuleDestroy {
  private readonly timer = setInterval(() => this.settleSoon(), SETTLE_EVERY_MS).unref();
  private settling?: Promise<unknown>;

  constructor(
    private readonly database: Database,
    private readonly files: ArtifactFiles,
    private readonly benches: Benches,
    private readonly catalog: Catalog,
    private readonly whereabouts: Whereabouts,
    private readonly events: EventBus,
  ) {}

  async begin(
    id: string,
    { user, client }: Caller,
    what: { version: Version; review: Review; approval: SequenceApproval; serialNumber: string },
  ): Promise<void> {
    const {
      version: { sequenceId, name, version, sha256 },
      review: { bench, devices, steps },
      approval,
      serialNumber,
    } = what;
    const head: RunHead = {
      id,
      sequence: { id: sequenceId, name, version, sha256 },
      serial_number: serialNumber,
      operator: user.name,
      client,
      bench: bench.name,
      edge_version: this.whereabouts.online(bench)?.version,
      approval: { by: approval.user, at: approval.createdAt.toISOString() },
      devices: devices.flatMap((device) =>
        versionsOf([device]).map((basis) => ({
          ...basis,
          serial: device.serial,
          identity: device.instrument?.identity,
          simulated: device.simulated,
        })),
      ),
      started_at: new Date().toISOString(),
      verdict: 'running',
      total_steps: steps.length,
      counts: countsOf([]),
    };
    const data = {
      id,
      sequenceId,
      version,
      bench: bench.name,
      serialNumber,
      verdict: head.verdict,
      head: JSON.stringify(head),
    };
    await this.database.prisma.sequenceRun.create({ data, select: { id: true } });
    this.events.emit('listChanged', 'runs', bench.name);
  }

  /** A run is the team's record, so whoever sees its bench may read it. */
  mayRead(caller: Caller, benchName: string): boolean {
    const bench = this.benches.find(benchName);
    return bench
      ? this.catalog.showsBench(caller, bench)
      : hasAdminScope(caller) && coversBench(caller.credential, benchName);
  }

  async find(caller: Caller, id: string): Promise<RunRow> {
    const row = await this.database.prisma.sequenceRun.findUnique({ where: { id }, omit: { steps: true } });
    if (row && this.mayRead(caller, row.bench)) return this.settle(row);
    throw new BenchgateError('not_found', `There is no run ${id}.`);
  }

  /** Newest first. */
  async list(caller: Caller, { bench, before, ...filter }: RunFilter, limit: number): Promise<RunRow[]> {
    const visible = hasAdminScope(caller)
      ? undefined
      : this.benches
          .all()
          .map(({ name }) => name)
          .filter((name) => this.mayRead(caller, name));
    const rows = await this.database.prisma.sequenceRun.findMany({
      where: { ...filter, bench: { equals: bench, in: visible }, id: { lt: before } },
      omit: { steps: true },
      orderBy: { id: 'desc' },
      take: limit,
    });
    return Promise.all(rows.map((row) => this.settle(row)));
  }

  /** As JSON lines: all of them, or those so far. */
  async stepsOf({ id, bench, settled }: RunRow): Promise<string> {
    const arrived = settled ? undefined : (await this.recordsOf(id, bench))?.read().catch(() => undefined);
    return (
      (await arrived) ??
      (await this.database.prisma.sequenceRun.findUniqueOrThrow({ where: { id }, select: { steps: true } }))
        .steps
    );
  }

  async onModuleDestroy(): Promise<void> {
    clearInterval(this.timer);
    await this.settling;
  }

  private settleSoon(): void {
    this.settling ??= this.database.prisma.sequenceRun
      .findMany({ where: { settled: false }, omit: { steps: true } })
      .then(async (rows) => {
        for (const row of rows) await this.settle(row);
      })
      .catch((error: unknown) => log.debug({ err: error }, 'Cannot settle test runs yet'))
      .finally(() => (this.settling = undefined));
  }

  /** Brings a run in line with its job. After a crash or a lost link, the verdict and the steps may come much later. */
  private async settle(row: RunRow): Promise<RunRow> {
    if (row.settled) return row;
    const { id, bench } = row;
    const { job: jobs, sequenceRun } = this.database.prisma;
    const before = headOf(row);
    const job = await jobs.findUnique({ where: { id } });
    const deadline = job?.deadline.getTime() ?? Date.parse(before.started_at) + BEGUN_WITHIN_MS;
    const isPruned = !job && before.verdict !== 'running';
    if (!job?.outcome && !isPruned && Date.now() < deadline) return row;
    const records = await this.recordsOf(id, bench);
    const steps = await records?.read().catch(() => undefined);
    // An edge that has crashed may tell so before it sends the records that it has found.
    const mayHaveRecords =
      job?.outcome === 'outcome_unknown'
        ? Date.now() < Number(job.endedAt) + BEGUN_WITHIN_MS
        : job?.outcome === 'ok';
    const hasAllSteps = records?.isWhole === true && steps !== undefined;
    const isWhole = records ? hasAllSteps : !mayHaveRecords;
    // Jobs are kept for a week, and after that nothing more will come.
    const settled = (Boolean(job?.outcome) && isWhole) || !job;
    const head: RunHead = {
      ...before,
      ...(isPruned ? !hasAllSteps && asIncomplete(before) : endingOf(job, steps)),
      ended_at: before.ended_at ?? (job?.endedAt ?? new Date()).toISOString(),
    };
    const next = { verdict: head.verdict, head: JSON.stringify(head), settled };
    if (next.head === row.head && !settled) return row;
    await sequenceRun.updateMany({ where: { id, settled: false }, data: { ...next, steps } });
    this.events.emit('listChanged', 'runs', bench);
    return { ...row, ...next };
  }

  /** A step's waveform is an artifact of the step's call, so the job's own call has just this one. */
  private async recordsOf(
    callId: string,
    bench: string,
  ): Promise<{ isWhole: boolean; read: () => Promise<string> } | undefined> {
    const artifact = await this.database.prisma.artifact.findFirst({ where: { callId, bench } });
    if (!artifact) return undefined;
    const read = async (): Promise<string> => (await buffer(this.files.read(artifact))).toString();
    return { isWhole: artifact.stored && !artifact.sha256.startsWith(GROWING), read };
  }
}

function asIncomplete({ reason }: RunHead): Pick<RunHead, 'reason' | 'steps_incomplete'> {
  return {
    reason: reasonWith(reason, 'Not every step of this run reached the gateway.'),
    steps_incomplete: true,
  };
}

function endingOf(
  job: Job | null,
  steps = '',
): Pick<RunHead, 'verdict' | 'reason' | 'safe_state' | 'counts'> {
  if (job?.outcome === 'ok') {
    const { verdict, reason, counts, safe_state } = JSON.parse(job.text ?? '{}') as RunSummary;
    return { verdict, reason, counts, safe_state };
  }
  const reason = job?.outcome
    ? `${job.outcome}: ${job.text ?? ''}`
    : 'The bench has not said how the run ended.';
  return {
    verdict: job?.outcome === 'cancelled' ? 'aborted' : 'error',
    reason: recordedText(reason),
    counts: countsOf(stepsIn(steps)),
  };
}
