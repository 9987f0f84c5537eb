import { BenchgateError } from '#contracts/errors';
import { serve } from '#instruments/simulator/lan/serve';
import type { Protocol, Served } from '#instruments/simulator/responder';
import {
  type BoardFault,
  SimulatedBoard,
  simulateInstrument,
} from '#instruments/simulator/simulated-instruments';
import { printResult } from '../client/output.js';
import { stopSignal } from '../servers/stop-signal.js';

export interface SimulateFlags {
  protocol: Protocol;
  port?: number;
  fault: BoardFault;
  json?: true;
}

interface Device {
  name: string;
  profile: string;
  address: string;
}

/** Serves until SIGINT or SIGTERM. */
export async function simulate(
  profiles: string[],
  { protocol, port, fault, json }: SimulateFlags,
): Promise<void> {
  const stopped = stopSignal();
  const board = new SimulatedBoard();
  board.fault = fault;
  const servers: Served[] = [];
  const devices: Device[] = [];
  try {
    for (const [index, profile] of profiles.entries()) {
      const instrument = simulateInstrument(profile, {
        serial: `SIM${String(index + 1).padStart(4, '0')}`,
        board,
      });
      const server = await serve(instrument, protocol, { port: port && port + index }).catch(
        (cause: unknown) => {
          throw new BenchgateError('invalid_arguments', `Cannot serve ${profile}: ${String(cause)}`, {
            cause,
          });
        },
      );
      servers.push(server);
      const name = profiles.indexOf(profile) === index ? profile : `${profile}_${index + 1}`;
      devices.push({ name, profile, address: server.address });
    }
    printResult({ devices }, benchLines, json);
    await stopped;
  } finally {
    await Promise.all(servers.map((server) => server.close()));
  }
}

function benchLines({ devices }: { devices: Device[] }): string {
  const entries = devices.map(({ name, address }) => `  - name: ${name}\n    address: ${address}`);
  return ['# Serving until Ctrl-C. For bench.yaml:', 'devices:', ...entries].join('\n');
}
