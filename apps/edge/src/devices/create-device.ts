import { hash } from 'node:crypto';
import type { Logger } from '#contracts/log';
import type { Device } from '#device/device';
import { createAppDevice } from '#frontpanel/app-device';
import { createRelayDevice } from '#relay/relay-device';
import type { DeviceConfig } from '../config/bench-file.js';

/** The one place that knows the sorts of device. */
export function createDevice(benchName: string, config: DeviceConfig, log: Logger): Promise<Device> {
  const logLine = (line: string): void => log.info({ device: config.name }, line);
  if (config.mcp) return createRelayDevice(config.name, config.mcp, logLine);
  if (config.app === undefined) throw new Error(`${config.name} is no known sort of device.`);
  return createAppDevice({
    name: config.name,
    packagePath: config.app,
    board: {
      serial: config.serial ?? simulatedSerial(benchName, config.name),
      simulated: config.simulate,
      logFile: config.simulationLog,
    },
    memoryMb: config.memoryMb,
    log: logLine,
  });
}

/** Ten characters like a real one, and the same at every start. */
function simulatedSerial(benchName: string, deviceName: string): string {
  return `SIM${hash('sha256', `${benchName}/${deviceName}`).slice(0, 7).toUpperCase()}`;
}
