import { hash } from 'node:crypto';
import type { Logger } from '#contracts/log';
import type { Device } from '#device/device';
import { createAppDevice } from '#frontpanel/app-device';
import type { DeviceConfig } from '../config/bench-file.js';

/** The one place that knows the sorts of device. */
export function createDevice(benchName: string, config: DeviceConfig, log: Logger): Promise<Device> {
  return createAppDevice({
    name: config.name,
    packagePath: config.app,
    board: {
      serial: config.serial ?? simulatedSerial(benchName, config.name),
      simulated: config.simulate,
      logFile: config.simulationLog,
    },
    memoryMb: config.memoryMb,
    log: (line) => log.info({ device: config.name }, line),
  });
}

/** Ten characters like a real one, and the same at every start. */
function simulatedSerial(benchName: string, deviceName: string): string {
  return `SIM${hash('sha256', `${benchName}/${deviceName}`).slice(0, 7).toUpperCase()}`;
}
