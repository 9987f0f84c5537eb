import type { Model } from '../model.js';
import { oneOf, onOff, real } from '../parser/arguments.js';
import type { Commands } from '../parser/command-table.js';
import { shortForm } from '../parser/header.js';
import type { Setting } from '../settings.js';

const SHAPES = ['SINusoid', 'SQUare', 'RAMP', 'PULSe', 'NOISe', 'DC'] as const;

export const KEYSIGHT_33511B = generator({
  identity: 'Agilent Technologies,33511B,{serial},3.03-1.19-2.00-52-00',
  channels: 1,
  topHertz: 20e6,
  output: onOff(),
  applySwitchesOn: true,
});

export const RIGOL_DG1022Z = generator({
  identity: 'Rigol Technologies,DG1022Z,{serial},03.01.12',
  channels: 2,
  topHertz: 25e6,
  output: onOff(false, ['OFF', 'ON']),
  applySwitchesOn: false,
});

interface Make {
  identity: string;
  channels: number;
  topHertz: number;
  output: Setting;
  applySwitchesOn: boolean;
}

/** Its outputs are wired to nothing. */
function generator({ identity, channels, topHertz, output, applySwitchesOn }: Make): Model {
  /** In the order of `APPLy`'s arguments. */
  const signal = {
    frequency: {
      header: '[SOURce#:]FREQuency[:FIXed]',
      ...real({ min: 1e-6, max: topHertz, initial: 1000, unit: 'HZ' }),
    },
    amplitude: {
      header: '[SOURce#:]VOLTage[:LEVel][:IMMediate][:AMPLitude]',
      ...real({ min: 0.001, max: 20, initial: 0.1, unit: 'VPP' }),
    },
    offset: {
      header: '[SOURce#:]VOLTage[:LEVel][:IMMediate]:OFFSet',
      ...real({ min: -10, max: 10, initial: 0, unit: 'V' }),
    },
  };
  return {
    identity,
    channels,
    settings: {
      ...signal,
      shape: { header: '[SOURce#:]FUNCtion[:SHAPe]', ...oneOf(...SHAPES) },
      output: { header: 'OUTPut#[:STATe]', ...output },
    },
    start({ settings }) {
      const commands: Commands = {};
      for (const shape of SHAPES) {
        commands[`[SOURce#:]APPLy:${shape} [frequency,amplitude,offset]`] = ({ channel, args }) => {
          const values = Object.entries(signal).map(([name, setting], index) => ({
            name,
            value: setting.parse(args[index] ?? 'DEF'),
          }));
          for (const { name, value } of values) settings.set(name, value, channel);
          settings.set('shape', shortForm(shape), channel);
          if (applySwitchesOn) settings.set('output', true, channel);
        };
      }
      return { commands };
    },
  };
}
