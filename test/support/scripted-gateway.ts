import { randomUUID } from 'node:crypto';
import { promisify } from 'node:util';
import { Server, ServerCredentials } from '@grpc/grpc-js';
import { exportJWK, generateKeyPair, SignJWT } from 'jose';
import { encodeJoinToken } from '#contracts/join-token';
import {
  EdgeServiceService,
  LINK_SERVER_NAME,
  LinkResponse,
  type Call,
  type HoldStatus,
  type Outcome,
} from '#contracts/link';
import { ALWAYS, CertificateAuthority } from '../../apps/gateway/src/identity/certificate-authority.ts';
import { until, type Scratch } from './scratch.ts';

export const EDGE_ID = 'edge-under-test';
const ISSUER = 'urn:scripted';

/** A gateway that sends a real edge whatever a test says, over real gRPC. Its clock is years off the PC's. */
export class ScriptedGateway {
  readonly outcomes: Outcome[] = [];
  joinToken = '';
  address = '';
  links = 0;
  status!: HoldStatus;
  hold = { id: 'first', user: 'someone', endsAt: this.now() + 3_600_000 };
  private orders = 0;
  private stream: any;
  private keys: any;

  static async start(scratch: Scratch): Promise<ScriptedGateway> {
    const gateway = new ScriptedGateway();
    gateway.keys = await generateKeyPair('EdDSA');
    const jwks = JSON.stringify({ keys: [{ ...(await exportJWK(gateway.keys.publicKey)), kid: 'k' }] });
    const server = new Server();
    server.addService(EdgeServiceService, {
      enrol: (_, answer) => answer(null, { edgeId: EDGE_ID, issuer: ISSUER }),
      link: (stream) => gateway.accept(stream, jwks),
    });
    const authority = await CertificateAuthority.open({ keep: (_, make) => make() } as any);
    const { key, cert } = await authority.issue([LINK_SERVER_NAME], ALWAYS);
    const credentials = ServerCredentials.createSsl(null, [
      { private_key: Buffer.from(key), cert_chain: Buffer.from(cert) },
    ]);
    gateway.address = `127.0.0.1:${await promisify(server.bindAsync.bind(server))('127.0.0.1:0', credentials)}`;
    gateway.joinToken = encodeJoinToken({
      address: gateway.address,
      secret: 'secret',
      ca: authority.certificate,
    });
    scratch.defer(() => server.forceShutdown());
    return gateway;
  }

  now(): number {
    return Date.now() + 3 * 365 * 86_400_000;
  }

  grant(claims: object = {}, { header = {}, key = this.keys.privateKey } = {}): Promise<string> {
    return new SignJWT({
      iss: ISSUER,
      aud: `edge:${EDGE_ID}`,
      sub: 'someone',
      exp: this.now() / 1000 + 60,
      edge_id: EDGE_ID,
      tools_allow: ['probe/mark'],
      write_allow: true,
      danger_allow: false,
      generation: this.status.generation,
      hold_id: this.status.hold?.id,
      ...claims,
    })
      .setProtectedHeader({ alg: 'EdDSA', typ: 'benchgate-grant+jwt', kid: 'k', ...header })
      .sign(key);
  }

  send(frame: object): void {
    this.stream.write(LinkResponse.create(frame));
  }

  /** Resolves once the edge has done all that the order takes. */
  async order(order: object): Promise<void> {
    const number = ++this.orders;
    this.send({ orders: [{ ...order, number }] });
    await until('the order', () => this.status?.order >= number && !this.status.busy);
  }

  async call(changes: Partial<Call>): Promise<Outcome> {
    const call = {
      id: randomUUID(),
      device: 'probe',
      serial: 'BOARD1',
      tool: 'mark',
      sentAt: this.now(),
      madeAt: this.now(),
      ...changes,
    };
    this.send({ calls: [call] });
    return until('the outcome', () => this.outcomes.find(({ callId }) => callId === call.id));
  }

  private accept(stream: any, jwks: string): void {
    this.stream = stream;
    this.send({ challenge: { nonce: 'nonce' } });
    stream.on('end', () => stream.end());
    stream.on('data', ({ hello, catalog, reports, status, ping }) => {
      if (hello) this.send({ welcome: { protocol: 1, now: this.now(), silenceLimitMs: 10_000 }, jwks });
      if (status) this.status = status;
      if (catalog) void this.order({ hold: this.hold }).then(() => this.links++);
      if (ping) this.send({ pong: { sent: ping.sent, now: this.now() } });
      this.outcomes.push(...reports.flatMap(({ outcomes }) => outcomes));
    });
  }
}
