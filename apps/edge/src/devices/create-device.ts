import { hash } from 'node:crypto';
import type { Logger } from '#contracts/log';
import type { Device } from '#device/device';
import { createAppDevice } from '#frontpanel/app-device';
import type { Instruments } from '#instruments/device/instruments';
import { createRelayDevice } from '#relay/relay-device';
import type { DeviceConfig } from '../config/bench-file.js';

export interface DeviceSetting {
  benchName: string;
  /** Present on a bench that has any. */
  instruments?: Instruments;
  log: Logger;
}

/** The one place that knows the sorts of device. */
export function createDevice(
  config: DeviceConfig,
  { benchName, instruments, log }: DeviceSetting,
): Promise<Device> {
  const logLine = (line: string): void => log.info({ device: config.name }, line);
  // Ten characters like a real one, and the same at every start.
  const simulatedSerial = `SIM${hash('sha256', `${benchName}/${config.name}`).slice(0, 7).toUpperCase()}`;
  if (config.mcp) return createRelayDevice(config.name, config.mcp, logLine);
  if (config.app !== undefined)
    return createAppDevice({
      name: config.name,
      packagePath: config.app,
      board: {
        serial: config.serial ?? simulatedSerial,
        simulated: config.simulate,
        logFile: config.simulationLog,
      },
      memoryMb: config.memoryMb,
      log: logLine,
    });
  if (instruments) return instruments.create(config, simulatedSerial, logLine);
  throw new Error(`${config.name} is no known sort of device.`);
}
