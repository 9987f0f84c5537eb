import type { Behaviour, Model, Rig } from '../model.js';
import { oneOf, real, realText } from '../parser/arguments.js';
import type { Commands } from '../parser/command-table.js';

const OVERLOAD = realText(9.9e37);
/** A range reads a fifth beyond its name. */
const OVERRANGE = 1.2;

interface Quantity {
  header: string;
  topRange: number;
  spread: number;
  of: (railVolts: number) => number;
}

/** The voltage probes are on the board's rail, and nothing is on the current terminals. */
const QUANTITIES = {
  VOLT: { header: '[:VOLTage][:DC]', topRange: 1000, spread: 0.0002, of: (rail) => rail },
  'VOLT:AC': { header: '[:VOLTage]:AC', topRange: 750, spread: 0.00002, of: (rail) => 0.0001 + rail / 500 },
  CURR: { header: ':CURRent[:DC]', topRange: 10, spread: 1e-8, of: () => 0 },
  // An ohmmeter cannot read a live circuit.
  RES: { header: ':RESistance', topRange: 1e8, spread: 0.05, of: (rail) => (rail > 0 ? Infinity : 4700) },
} satisfies Record<string, Quantity>;

export const KEYSIGHT_34461A = multimeter('Keysight Technologies,34461A,{serial},A.03.01', 0.02);
export const SIGLENT_SDM3055 = multimeter('Siglent Technologies,SDM3055,{serial},1.01.01.25', 0.3);

function multimeter(identity: string, fewestCycles: number): Model {
  const settings = {
    function: oneOf('VOLT'),
    // Zero is automatic.
    range: real({ min: 0, max: 1e8, initial: 0 }),
    nplc: { header: '[SENSe:]VOLTage[:DC]:NPLCycles', ...real({ min: fewestCycles, max: 100, initial: 10 }) },
  };
  return { identity, settings, start };
}

function start({ settings, board, reading }: Rig): Behaviour {
  function read(): string {
    const { topRange, spread, of }: Quantity =
      QUANTITIES[settings.get('function') as keyof typeof QUANTITIES];
    const value = of(board.railVolts);
    return value > (settings.number('range') || topRange) * OVERRANGE ? OVERLOAD : reading(value, spread);
  }

  const commands: Commands = {
    'READ?': read,
    '[SENSe:]FUNCtion[:ON]?': () => `"${String(settings.get('function'))}"`,
  };
  for (const [name, { header, topRange }] of Object.entries(QUANTITIES)) {
    const ranges = real({ min: topRange / 1e6, max: topRange, initial: 0 });
    const configure = ([range = 'AUTO']: string[]): void => {
      settings.set('range', /^AUTO$/i.test(range) ? 0 : ranges.parse(range));
      settings.set('function', name);
    };
    commands[`CONFigure${header} [range,resolution]`] = ({ args }) => configure(args);
    commands[`MEASure${header}? [range,resolution]`] = ({ args }) => {
      configure(args);
      return read();
    };
  }
  return { commands };
}
