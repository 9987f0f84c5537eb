import { sign } from 'node:crypto';
import type { ClientDuplexStream, ServiceError } from '@grpc/grpc-js';
import { deploymentsSchema, overridesSchema } from '#contracts/catalog';
import { dial } from '#contracts/dial';
import { messageOf } from '#contracts/errors';
import { FrameWriter } from '#contracts/frame-writer';
import {
  EdgeServiceClient,
  LinkRequest,
  PROTOCOL,
  proofText,
  type CallProgress,
  type LinkResponse,
  type Report,
  type Welcome,
} from '#contracts/link';
import { VERSION } from '#contracts/version';
import type { ArtifactSpool } from '../artifacts/artifact-spool.js';
import type { DeployedApp } from '../deploy/deployed-app.js';
import type { DeployedProfiles } from '../deploy/deployed-profiles.js';
import type { BenchDevice } from '../devices/bench-device.js';
import type { Bench } from '../devices/bench.js';
import type { Admission } from '../executor/admit.js';
import type { DirectCalls } from '../executor/direct-calls.js';
import type { OpenCalls } from '../executor/open-calls.js';
import type { HoldKeeper } from '../hold/hold-keeper.js';
import type { Jobs } from '../jobs/jobs.js';
import type { Identity } from '../state/edge-state.js';
import { charactersIn, type Journal } from '../state/journal.js';
import type { GatewayClock } from './gateway-clock.js';

const HANDSHAKE_MS = 10_000;
const STEPS_LINGER_MS = 25;
const PINGS_PER_SILENCE_LIMIT = 4;

export interface EdgeParts {
  identity: Identity;
  bench: Bench;
  journal: Journal;
  clock: GatewayClock;
  admission: Admission;
  calls: DirectCalls;
  jobs: Jobs;
  open: OpenCalls;
  keeper: HoldKeeper;
  spool: ArtifactSpool;
  deployed: DeployedApp[];
  /** Absent on a bench without instruments. */
  profiles?: DeployedProfiles;
}

/** One link to the gateway, from dialling until it ends. */
export class LinkSession {
  private readonly ending = Promise.withResolvers<string>();
  private readonly stream: ClientDuplexStream<LinkRequest, LinkResponse>;
  private readonly writer = new FrameWriter(
    () => LinkRequest.create(),
    (frame) => this.open && this.stream.write(frame),
  );
  private watchdog = setTimeout(() => this.end('the gateway did not answer'), HANDSHAKE_MS);
  private heartbeat?: NodeJS.Timeout;
  private readonly unshown = new Set<BenchDevice>();
  private open = true;
  private leaving = false;

  /** Resolves with the reason. */
  readonly ended = this.ending.promise;

  constructor(
    private readonly edge: EdgeParts,
    private readonly onWelcome: () => void,
  ) {
    const client = dial(edge.identity, EdgeServiceClient);
    this.stream = client.link();
    this.stream.on('data', (frame: LinkResponse) => {
      try {
        if (this.open) this.receive(frame);
      } catch (error) {
        this.end(messageOf(error));
      }
    });
    this.stream.on('error', (error: ServiceError) => this.end(error.details));
    this.stream.on('end', () => this.end('the gateway closed the link'));
    void this.ended.then(() => client.close());
  }

  /** Takes no more calls, answers those that are running, and closes. */
  async leave(): Promise<void> {
    this.leaving = true;
    await this.edge.open.drain();
    if (!this.open || !this.heartbeat) return this.end('the edge is stopping');
    this.edge.journal.commitNow();
    this.open = false;
    this.stream.end();
    await this.ended;
  }

  private receive(frame: LinkResponse): void {
    const { admission, bench, calls, open, clock, journal, keeper } = this.edge;
    this.watchdog.refresh();
    if (frame.challenge) this.greet(frame.challenge.nonce);
    if (frame.welcome) this.begin(frame.welcome);
    if (frame.jwks) admission.trust(frame.jwks);
    if (frame.overrides) bench.setOverrides(overridesSchema.parse(JSON.parse(frame.overrides)));
    for (const order of frame.orders) keeper.obey(order);
    for (const call of frame.calls) {
      calls.receive(call);
      if (this.leaving) open.get(call.id)?.cancellation.request();
    }
    for (const id of frame.cancels) open.get(id)?.cancellation.request();
    for (const id of frame.interrupts) open.get(id)?.cancellation.interrupt();
    for (const answer of frame.answers) this.edge.jobs.answer(answer);
    journal.acknowledge(frame.acks);
    if (frame.pong) clock.correct(frame.pong.now, frame.pong.sent);
    if (frame.probe) this.ping();
    if (frame.deployments) this.deploy(frame.deployments);
    for (const sha256 of frame.wantedPages) {
      const page = bench.all.find(({ descriptor }) => descriptor.page === sha256)?.driver.page;
      if (page) this.writer.next(page.length).pages.push(page);
    }
    if (frame.approvedProfiles || frame.profileTexts.length > 0) {
      const lacking = this.edge.profiles?.receive(frame.approvedProfiles, frame.profileTexts) ?? [];
      if (lacking.length > 0) this.writer.next().wantedProfiles = lacking;
    }
  }

  private deploy(json: string): void {
    const deployments = deploymentsSchema.parse(JSON.parse(json));
    for (const app of this.edge.deployed) app.want(deployments.get(app.device.name));
  }

  private greet(nonce: string): void {
    const { identity, journal, open } = this.edge;

    this.writer.next().hello = {
      edgeId: identity.edgeId,
      proof: sign(null, proofText(identity.edgeId, nonce), identity.privateKey),
      instanceId: journal.instanceId,
      minProtocol: PROTOCOL.min,
      maxProtocol: PROTOCOL.max,
      version: VERSION,
      runningCalls: open.fromGateway,
      backlog: journal.unacknowledged().length,
      journalInstances: journal.instances,
    };
  }

  private begin({ now, silenceLimitMs }: Welcome): void {
    const { bench, calls, clock, journal, keeper } = this.edge;
    clock.set(now);
    calls.linked(now);
    keeper.linked();
    clearTimeout(this.watchdog);
    this.watchdog = setTimeout(() => this.end(`nothing heard for ${silenceLimitMs} ms`), silenceLimitMs);
    this.heartbeat = setInterval(() => this.ping(), silenceLimitMs / PINGS_PER_SILENCE_LIMIT);
    this.sendCatalog();
    for (const report of journal.unacknowledged()) this.sendReport(report);
    journal.on('report', this.sendReport);
    calls.on('progress', this.sendProgress);
    bench.on('change', this.sendCatalog);
    bench.on('liveState', this.sendLiveState);
    for (const device of bench.all) this.sendLiveState(device);
    keeper.on('status', this.sendStatus);
    this.edge.spool.sendMore();
    this.ping();
    this.onWelcome();
  }

  private ping(): void {
    this.sendStatus();
    for (const device of [...this.unshown]) this.sendLiveState(device);
    this.writer.next().ping = { sent: performance.now() };
  }

  private readonly sendStatus = (): void => {
    this.writer.next().status = this.edge.keeper.status;
  };

  private readonly sendCatalog = (): void => {
    const catalog = JSON.stringify(this.edge.bench.catalog);
    this.writer.next(catalog.length).catalog = catalog;
  };

  /** The journal has already gathered this turn's outcomes, so they go at once. Nobody waits for a job's steps. */
  private readonly sendReport = (report: Report, isAwaited = true): void => {
    this.writer.next(charactersIn(report), isAwaited ? 0 : STEPS_LINGER_MS).reports.push(report);
    if (isAwaited) this.writer.flush();
  };

  /** When the link falls behind, only the latest is sent, with a later ping. */
  private readonly sendLiveState = (device: BenchDevice): void => {
    this.unshown.add(device);
    if (this.stream.writableNeedDrain) return;
    this.unshown.delete(device);
    this.writer.next(device.liveState.length).states.push({ device: device.name, state: device.liveState });
  };

  private readonly sendProgress = (progress: CallProgress): void => {
    // Progress is the one thing that can be dropped when the link falls behind.
    if (this.stream.writableNeedDrain) return;
    this.writer.next(progress.message?.length).progress.push(progress);
  };

  private end(reason: string): void {
    this.open = false;
    clearTimeout(this.watchdog);
    clearInterval(this.heartbeat);
    this.edge.journal.off('report', this.sendReport);
    this.edge.calls.off('progress', this.sendProgress);
    this.edge.bench.off('change', this.sendCatalog);
    this.edge.bench.off('liveState', this.sendLiveState);
    this.edge.keeper.off('status', this.sendStatus);
    this.stream.cancel();
    this.ending.resolve(reason);
  }
}
