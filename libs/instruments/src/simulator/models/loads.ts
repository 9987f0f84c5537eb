import type { Model } from '../model.js';
import { oneOf, onOff, real } from '../parser/arguments.js';
import type { Settings } from '../settings.js';

/** A load is wired to a battery of its own, not to the board. */
const BATTERY_VOLTS = 12;
const BATTERY_OHMS = 0.1;

export const RIGOL_DL3021 = load({
  identity: 'RIGOL TECHNOLOGIES,DL3021,{serial},00.01.05.00.01',
  topAmps: 40,
  modeReplies: { CURR: 'CC', RES: 'CR' },
});

export const SIGLENT_SDL1020X = load({
  identity: 'Siglent Technologies,SDL1020X,{serial},1.1.1.23R4',
  topAmps: 30,
  modeReplies: { CURR: 'CURRENT', RES: 'RESISTANCE' },
});

interface Make {
  identity: string;
  topAmps: number;
  /** Neither make answers with the word that sets the mode. */
  modeReplies: Record<string, string>;
}

function load({ identity, topAmps, modeReplies }: Make): Model {
  return {
    identity,
    settings: {
      mode: {
        header: '[SOURce:]FUNCtion',
        ...oneOf('CURRent', 'RESistance'),
        format: (mode) => String(modeReplies[String(mode)]),
      },
      current: {
        header: '[SOURce:]CURRent[:LEVel][:IMMediate]',
        ...real({ min: 0, max: topAmps, initial: 0, unit: 'A' }),
      },
      resistance: {
        header: '[SOURce:]RESistance[:LEVel][:IMMediate]',
        ...real({ min: 0.03, max: 15_000, initial: 1000, unit: 'OHM' }),
      },
      output: { header: '[SOURce:]INPut[:STATe]', ...onOff() },
    },
    start({ settings, reading }) {
      const amps = (): number => Math.min(topAmps, ampsWanted(settings));
      const volts = (): number => BATTERY_VOLTS - amps() * BATTERY_OHMS;
      const commands = {
        'MEASure:VOLTage[:DC]?': () => reading(volts(), 0.001),
        'MEASure:CURRent[:DC]?': () => reading(amps(), 0.0002),
        'MEASure:POWer[:DC]?': () => reading(volts() * amps(), 0.002),
      };
      return { commands };
    },
  };
}

function ampsWanted(settings: Settings): number {
  if (!settings.get('output')) return 0;
  if (settings.get('mode') === 'CURR') return settings.number('current');
  return BATTERY_VOLTS / (settings.number('resistance') + BATTERY_OHMS);
}
