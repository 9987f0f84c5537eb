import { readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { promisify } from 'node:util';
import {
  logVerbosity,
  Server,
  ServerCredentials,
  setLogVerbosity,
  status,
  type ServiceDefinition,
  type UntypedServiceImplementation,
} from '@grpc/grpc-js';
import { Injectable } from '@nestjs/common';
import { BenchgateError, messageOf, toBenchgateError } from '#contracts/errors';
import {
  CHANNEL_OPTIONS,
  EdgeServiceService,
  LINK_SERVER_NAME,
  type EdgeServiceServer,
} from '#contracts/link';
import { Addresses, bracketed } from '../addresses.js';
import { GatewayConfig } from '../config.js';
import { ALWAYS, CertificateAuthority } from '../identity/certificate-authority.js';
import { log } from '../log.js';
import { Enrolment } from './enrolment.js';
import { Links } from './links.js';

/** The gRPC listener that edges dial. It always serves TLS, under the gateway's own CA. */
@Injectable()
export class LinkServer {
  private readonly server = new Server({
    ...CHANNEL_OPTIONS,
    // Frees the connection of an edge that vanished; the link's own watchdog is quicker.
    'grpc.keepalive_time_ms': 60_000,
    'grpc.max_concurrent_streams': 100,
  });

  constructor(
    private readonly config: GatewayConfig,
    private readonly addresses: Addresses,
    private readonly authority: CertificateAuthority,
    private readonly links: Links,
    enrolment: Enrolment,
  ) {
    setLogVerbosity(logVerbosity.NONE);
    const service: EdgeServiceServer = {
      enrol: ({ request }, answer) => {
        enrolment.enrol(request).then(
          (response) => answer(null, response),
          (thrown: unknown) => {
            const error = toBenchgateError(thrown);
            log.warn({ err: error.cause }, `Refused an enrolment: ${error.message}`);
            answer({ code: status.PERMISSION_DENIED, details: error.message });
          },
        );
      },
      link: (stream) => void links.accept(stream),
    };
    this.serve(EdgeServiceService, service);
  }

  serve(definition: ServiceDefinition, service: UntypedServiceImplementation): void {
    this.server.addService(definition, service);
  }

  /** Enrolled edges know the port, so the one used last is kept unless `--grpc-port` says otherwise. */
  async listen(): Promise<void> {
    const { dataDir, port, grpcPort } = this.config.settings;
    const portFile = join(dataDir, 'grpc-port');
    const lastPort = await readFile(portFile, 'utf8').then(Number, () => undefined);
    const wanted = grpcPort ?? lastPort ?? (port === 0 ? 0 : port + 1);
    this.addresses.linkPort = await this.bind(wanted).catch((error: unknown) => {
      if (port === 0 && grpcPort === undefined) return this.bind(0);
      throw new BenchgateError(
        'invalid_config',
        `Cannot listen for edges on port ${wanted}; choose another with --grpc-port. ${messageOf(error)}`,
      );
    });
    await writeFile(portFile, String(this.addresses.linkPort));
  }

  refuseNewConnections(): void {
    this.server.unbind(this.addressAt(this.addresses.linkPort));
  }

  close(): void {
    this.links.closeAll('the gateway is stopping');
    this.server.forceShutdown();
  }

  private async bind(port: number): Promise<number> {
    const { key, cert } = await this.authority.issue([LINK_SERVER_NAME], ALWAYS);
    const credentials = ServerCredentials.createSsl(null, [
      { private_key: Buffer.from(key), cert_chain: Buffer.from(cert) },
    ]);
    return promisify(this.server.bindAsync.bind(this.server))(this.addressAt(port), credentials);
  }

  private addressAt(port: number): string {
    return `${bracketed(this.config.settings.host)}:${port}`;
  }
}
