import { BenchgateError, messageOf } from '#contracts/errors';
import { packagePath } from '#contracts/package-path';
import type { Device } from '#device/device';
import { readProfiles } from '../profile/profile-files.js';
import type { SimulatedBoard } from '../simulator/board.js';
import type { Served } from '../simulator/responder.js';
import type { InstrumentConfig } from './instrument-config.js';
import { InstrumentDevice, type Place } from './instrument-device.js';
import { ProfileLibrary } from './profile-library.js';

/** What the instruments of one bench share: the profiles, and for simulated ones the board between them. */
export class Instruments {
  private board?: SimulatedBoard;

  private constructor(readonly library: ProfileLibrary) {}

  /** A bench's own profile that cannot be read must not give way to a built-in one with wider ranges. */
  static async load(ownPaths: string[]): Promise<Instruments> {
    const [own, builtIn] = await Promise.all([
      readProfiles(ownPaths),
      readProfiles([packagePath('profiles')]),
    ]);
    if (own.problems.length > 0)
      throw new BenchgateError(
        'invalid_config',
        `${own.problems.join('\n')}\nA file or folder whose name starts with "_" is skipped.`,
      );
    return new Instruments(new ProfileLibrary(own.profiles, builtIn.profiles));
  }

  /** Touches no hardware. */
  async create(
    config: InstrumentConfig,
    simulatedSerial: string,
    log: (line: string) => void,
  ): Promise<Device> {
    const place = config.simulate
      ? await this.simulated(config, config.serial ?? simulatedSerial)
      : { open: () => Promise.resolve(String(config.address)), close: () => Promise.resolve() };
    return new InstrumentDevice(config, place, this.library, log);
  }

  private async simulated({ name, profile }: InstrumentConfig, serial: string): Promise<Place> {
    const { SimulatedBoard, simulateInstrument } = await import('../simulator/simulated-instruments.js');
    const { serve } = await import('../simulator/lan/serve.js');
    const board = (this.board ??= new SimulatedBoard());
    const instrument = await Promise.try(() => simulateInstrument(String(profile), { serial, board })).catch(
      (error: unknown) => {
        throw new BenchgateError('invalid_config', `Device ${name}: ${messageOf(error)}`);
      },
    );
    let served: Served | undefined;
    return {
      open: async () => (served ??= await serve(instrument, 'socket', {})).address,
      close: async () => {
        await served?.close();
        served = undefined;
      },
    };
  }
}
