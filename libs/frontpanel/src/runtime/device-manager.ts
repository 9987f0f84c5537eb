import type { DisconnectListener, IDevice, IDeviceManager } from '../app.js';
import { axiPortOf } from '../board/axi-port.js';
import type { Board } from '../board/board.js';
import { viewBytes } from '../board/bytes.js';
import { DataPort } from '../board/data-port.js';

/** `FrontPanelAPI.deviceManager`. The host holds and watches the one board for the life of the process. */
export class DeviceManager implements IDeviceManager {
  private readonly listeners = new Set<DisconnectListener>();
  private readonly serial: string;
  private readonly device: IDevice;

  readonly deviceDisconnectedEvent = {
    subscribeAsync: (listener: DisconnectListener): { cancel(): void } => {
      this.listeners.add(listener);
      return { cancel: () => void this.listeners.delete(listener) };
    },
  };

  constructor(board: Board) {
    this.serial = board.info.serialNumber;
    this.device = deviceOf(board);
  }

  startMonitoring(): Promise<void> {
    return Promise.resolve();
  }

  stopMonitoring(): Promise<void> {
    return Promise.resolve();
  }

  openDevice(serial: string): Promise<IDevice> {
    if (serial === this.serial) return Promise.resolve(this.device);
    return Promise.reject(new Error(`This app may open only board ${this.serial}, not "${serial}".`));
  }

  announceDisconnection(): void {
    for (const listener of this.listeners) void Promise.try(listener, this, this.serial);
  }
}

function deviceOf(board: Board): IDevice {
  const port = new DataPort(board);
  const axiPort = axiPortOf(board);
  return {
    getDeviceInfo: () => Promise.resolve({ ...board.info }),
    getDeviceSensors: () => board.readSensors(),
    async getDeviceSettings() {
      const settings = await board.readSettings();
      return (
        settings && {
          getKeys: () => Promise.resolve([...settings.keys()]),
          getValue: (key) => Promise.resolve(settings.get(key)),
        }
      );
    },
    isFrontPanelEnabled: () => board.isFrontPanelEnabled(),
    getFPGADataPortClassic: () => Promise.resolve(port),
    getFPGADataPortAXI: () => board.findAxiPort().then(() => axiPort),
    getFPGAConfiguration: () => ({
      async loadConfigurationFromMemory(bitstream, onProgress) {
        const bytes = viewBytes(bitstream);
        onProgress?.(bytes.length, 0);
        await board.configure(bytes).finally(() => port.forgetHostState());
        onProgress?.(bytes.length, bytes.length);
      },
    }),
    close: () => undefined,
  };
}
