import { generateKeyPairSync, randomUUID, sign } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { decodeJoinToken } from '#contracts/join-token';
import {
  EdgeServiceClient,
  HoldStatus,
  LinkRequest,
  PROTOCOL,
  proofText,
  type EnrolResponse,
  type LinkResponse,
} from '#contracts/link';
import { dial } from '#contracts/dial';

// As in the real edge's Uplink and LinkSession.
const FIRST_RETRY_MS = 200;
const LONGEST_RETRY_MS = 3000;
const HEALTHY_AFTER_MS = 5000;
const HANDSHAKE_MS = 10_000;
const PINGS_PER_SILENCE_LIMIT = 4;

/** An edge without devices or a journal, so that a thousand fit in a process. To the gateway it is a real one. */
export class LightEdge {
  /** How many links the gateway has welcomed. */
  links = 0;
  private readonly keys = generateKeyPairSync('ed25519');
  private readonly instanceId = randomUUID();
  private readonly status = HoldStatus.create();
  private readonly gateway: ReturnType<typeof decodeJoinToken>;
  private readonly catalog: string;
  private reports = 0;
  private stopped = false;
  private hangUp?: () => void;

  constructor(joinToken: string, catalog: string) {
    this.gateway = decodeJoinToken(joinToken);
    this.catalog = catalog;
  }

  async start(benchName: string): Promise<void> {
    const client = dial(this.gateway, EdgeServiceClient);
    const publicKey = this.keys.publicKey.export({ type: 'spki', format: 'pem' }).toString();
    const { edgeId } = await new Promise<EnrolResponse>((resolve, reject) =>
      client.enrol({ joinSecret: this.gateway.secret, benchName, publicKey }, (error, response) =>
        error ? reject(error) : resolve(response),
      ),
    ).finally(() => client.close());
    void this.keepLinked(edgeId);
  }

  stop(): void {
    this.stopped = true;
    this.hangUp?.();
  }

  private async keepLinked(edgeId: string): Promise<void> {
    for (let retryMs = FIRST_RETRY_MS; !this.stopped; retryMs = Math.min(retryMs * 2, LONGEST_RETRY_MS)) {
      if ((await this.link(edgeId)) > HEALTHY_AFTER_MS) retryMs = FIRST_RETRY_MS;
      await sleep(retryMs * (0.5 + Math.random() / 2));
    }
  }

  /** Resolves when the link ends, with how long it was up. */
  private async link(edgeId: string): Promise<number> {
    const { promise: ended, resolve: end } = Promise.withResolvers<unknown>();
    this.hangUp = () => end(undefined);
    const client = dial(this.gateway, EdgeServiceClient);
    const stream = client.link();
    const send = (frame: Parameters<typeof LinkRequest.create>[0]) => stream.write(LinkRequest.create(frame));
    const ping = () => ({ status: this.status, ping: { sent: performance.now() } });
    let watchdog = setTimeout(end, HANDSHAKE_MS);
    let heartbeat: NodeJS.Timeout | undefined;
    let linkedAt = Infinity;
    const receive = ({ challenge, welcome, orders, calls, probe }: LinkResponse) => {
      watchdog.refresh();
      if (challenge) send({ hello: this.hello(edgeId, challenge.nonce) });
      if (welcome) {
        linkedAt = performance.now();
        this.links++;
        this.status.order = 0;
        clearTimeout(watchdog);
        watchdog = setTimeout(end, welcome.silenceLimitMs);
        heartbeat = setInterval(() => send(ping()), welcome.silenceLimitMs / PINGS_PER_SILENCE_LIMIT);
        send({ catalog: this.catalog, ...ping() });
      }
      for (const order of orders) this.obey(order);
      if (orders.length > 0) send({ status: this.status });
      if (calls.length > 0) send({ reports: [this.answer(calls)] });
      if (probe) send(ping());
    };
    stream.on('data', receive).on('error', end).on('end', end);
    await ended;
    clearTimeout(watchdog);
    clearInterval(heartbeat);
    stream.off('data', receive).cancel();
    client.close();
    return performance.now() - linkedAt;
  }

  private hello(edgeId: string, nonce: string) {
    return {
      edgeId,
      proof: sign(null, proofText(edgeId, nonce), this.keys.privateKey),
      instanceId: this.instanceId,
      journalInstances: [this.instanceId],
      minProtocol: PROTOCOL.min,
      maxProtocol: PROTOCOL.max,
      version: 'light',
    };
  }

  private obey({ number, hold }: LinkResponse['orders'][number]): void {
    this.status.order = number;
    if (!hold) return;
    if (this.status.hold && this.status.hold.id !== hold.id) this.status.generation++;
    this.status.hold = hold.id ? hold : undefined;
  }

  private answer(calls: LinkResponse['calls']) {
    const outcome = { code: 'ok', text: '{"value":1}', at: Date.now(), durationMs: 1 };
    return { number: ++this.reports, outcomes: calls.map(({ id }) => ({ callId: id, ...outcome })) };
  }
}
