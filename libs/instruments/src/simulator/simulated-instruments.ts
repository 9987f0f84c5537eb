import { BenchgateError } from '#contracts/errors';
import { SimulatedBoard } from './board.js';
import type { Model } from './model.js';
import { KEYSIGHT_33511B, RIGOL_DG1022Z } from './models/generators.js';
import { RIGOL_DL3021, SIGLENT_SDL1020X } from './models/loads.js';
import { KEYSIGHT_34461A, SIGLENT_SDM3055 } from './models/multimeters.js';
import { KEYSIGHT_DSOS054A, KEYSIGHT_DSOX1204G } from './models/scopes.js';
import { KEITHLEY_2400, KEYSIGHT_B2901A } from './models/source-meters.js';
import { KEYSIGHT_E36103B, RIGOL_DP832 } from './models/supplies.js';
import { SimulatedInstrument } from './simulated-instrument.js';

export { BOARD_FAULTS, type BoardFault } from './board.js';
export type { Fault } from './faults.js';
export { SimulatedBoard, SimulatedInstrument };

const MODELS = new Map<string, Model>([
  ['keysight_e36103b', KEYSIGHT_E36103B],
  ['rigol_dp832', RIGOL_DP832],
  ['keysight_34461a', KEYSIGHT_34461A],
  ['siglent_sdm3055', SIGLENT_SDM3055],
  ['keithley_2400', KEITHLEY_2400],
  ['keysight_b2901a', KEYSIGHT_B2901A],
  ['keysight_dsos054a', KEYSIGHT_DSOS054A],
  ['keysight_dsox1204g', KEYSIGHT_DSOX1204G],
  ['keysight_33511b', KEYSIGHT_33511B],
  ['rigol_dg1022z', RIGOL_DG1022Z],
  ['rigol_dl3021', RIGOL_DL3021],
  ['siglent_sdl1020x', SIGLENT_SDL1020X],
]);

/** The keys of the profiles that can be simulated. */
export const SIMULATED_MODELS: readonly string[] = [...MODELS.keys()];

/** The instruments of one bench share a board. The serial number also seeds the noise. */
export function simulateInstrument(
  profileKey: string,
  { serial = 'SIM0001', board = new SimulatedBoard() }: { serial?: string; board?: SimulatedBoard } = {},
): SimulatedInstrument {
  const model = MODELS.get(profileKey);
  if (!model) {
    const choices = SIMULATED_MODELS.join(', ');
    throw new BenchgateError(
      'invalid_arguments',
      `${profileKey} cannot be simulated. These can: ${choices}.`,
    );
  }
  return new SimulatedInstrument(model, { serial, board });
}
