import type { OperatingPoint } from '../board.js';
import type { Model } from '../model.js';
import { oneOf, onOff, real, realText, unquoted } from '../parser/arguments.js';
import type { Commands } from '../parser/command-table.js';
import { ScpiError } from '../parser/scpi-error.js';
import type { Setting, Settings } from '../settings.js';

const RESISTOR_OHMS = 1000;
const VOLTS_SPREAD = 0.00005;
const AMPS_SPREAD = 1e-8;
const NOT_A_NUMBER = realText(9.91e37);
const COMPLIANCE_BIT = 8;
const ELEMENT = oneOf('VOLTage', 'CURRent', 'RESistance', 'TIME', 'STATus');
const SENSE_FUNCTION = oneOf('CURRent', 'VOLTage');

export const KEITHLEY_2400: Model = {
  identity: 'KEITHLEY INSTRUMENTS INC.,MODEL 2400,{serial},C32',
  settings: {
    ...sourceSettings(1.05),
    elements: { ...ELEMENT, initial: 'VOLT,CURR,RES,TIME,STAT' },
    sensed: SENSE_FUNCTION,
  },
  start({ settings, reading }) {
    const startedAt = performance.now();
    const has = (list: string, item: string): boolean => String(settings.get(list)).includes(item);

    function read(): string {
      if (!settings.get('output')) throw new ScpiError(803, 'Not permitted with OUTPUT off');
      const { volts, amps, limited } = acrossResistor(settings);
      const known = (name: string): boolean => has('sensed', name) || has('function', name);
      const fields = {
        VOLT: known('VOLT') ? reading(volts, VOLTS_SPREAD) : NOT_A_NUMBER,
        CURR: known('CURR') ? reading(amps, AMPS_SPREAD) : NOT_A_NUMBER,
        RES: NOT_A_NUMBER,
        TIME: realText(Math.round(performance.now() - startedAt) / 1000),
        STAT: realText(limited ? COMPLIANCE_BIT : 0),
      };
      return Object.entries(fields)
        .flatMap(([name, text]) => (has('elements', name) ? [text] : []))
        .join();
    }

    function sense(names: string[]): void {
      settings.set('sensed', [...new Set([...String(settings.get('sensed')).split(','), ...names])].join());
    }

    const commands: Commands = {
      ...complianceCommands(settings),
      'READ?': read,
      'FORMat:ELEMents[:SENSe] element...': ({ args }) =>
        settings.set('elements', args.map((name) => ELEMENT.parse(name)).join()),
      'FORMat:ELEMents[:SENSe]?': () => String(settings.get('elements')),
      '[SENSe#:]FUNCtion[:ON] function...': ({ args }) =>
        sense(args.map((name) => SENSE_FUNCTION.parse(unquoted(name).replace(/:DC$/i, '')))),
    };
    // The trap of this model: what looks like a reading switches the output on.
    for (const [header, names] of Object.entries({
      '': [],
      ':VOLTage[:DC]': ['VOLT'],
      ':CURRent[:DC]': ['CURR'],
    })) {
      const configure = (): void => {
        sense(names);
        settings.set('output', true);
      };
      if (header) commands[`CONFigure${header}`] = configure;
      commands[`MEASure${header}?`] = () => {
        configure();
        return read();
      };
    }
    return { commands };
  },
};

export const KEYSIGHT_B2901A: Model = {
  identity: 'Keysight Technologies,B2901A,{serial},3.4.2011',
  settings: { ...sourceSettings(3.03), autoOn: { header: 'OUTPut#:ON:AUTO', ...onOff(true) } },
  start({ settings, reading }) {
    function measure(quantity: 'volts' | 'amps', spread: number): string {
      if (settings.get('autoOn')) settings.set('output', true);
      return settings.get('output') ? reading(acrossResistor(settings)[quantity], spread) : NOT_A_NUMBER;
    }
    const commands = {
      ...complianceCommands(settings),
      'MEASure:VOLTage[:DC]?': () => measure('volts', VOLTS_SPREAD),
      'MEASure:CURRent[:DC]?': () => measure('amps', AMPS_SPREAD),
    };
    return { commands };
  },
};

function sourceSettings(amps: number): Record<string, Setting> {
  return {
    function: { header: 'SOURce#:FUNCtion[:MODE]', ...oneOf('VOLTage', 'CURRent') },
    voltage: {
      header: 'SOURce#:VOLTage[:LEVel][:IMMediate][:AMPLitude]',
      ...real({ min: -210, max: 210, initial: 0, unit: 'V' }),
    },
    current: {
      header: 'SOURce#:CURRent[:LEVel][:IMMediate][:AMPLitude]',
      ...real({ min: -amps, max: amps, initial: 0, unit: 'A' }),
    },
    // A real one starts near 100 µA, which would hold the resistor at a tenth of a volt.
    currentLimit: {
      header: '[SENSe#:]CURRent[:DC]:PROTection[:LEVel]',
      ...real({ min: 1e-9, max: amps, initial: 0.1, unit: 'A' }),
    },
    voltageLimit: {
      header: '[SENSe#:]VOLTage[:DC]:PROTection[:LEVel]',
      ...real({ min: 0.0002, max: 210, initial: 21, unit: 'V' }),
    },
    output: { header: 'OUTPut#[:STATe]', ...onOff() },
  };
}

function complianceCommands(settings: Settings): Commands {
  const limitedWhile = (sourcing: string) => (): string =>
    settings.get('output') && settings.get('function') === sourcing && acrossResistor(settings).limited
      ? '1'
      : '0';
  return {
    '[SENSe#:]CURRent[:DC]:PROTection:TRIPped?': limitedWhile('VOLT'),
    '[SENSe#:]VOLTage[:DC]:PROTection:TRIPped?': limitedWhile('CURR'),
  };
}

function acrossResistor(settings: Settings): OperatingPoint {
  const [wanted, most] =
    settings.get('function') === 'VOLT'
      ? [settings.number('voltage'), settings.number('currentLimit') * RESISTOR_OHMS]
      : [settings.number('current') * RESISTOR_OHMS, settings.number('voltageLimit')];
  const volts = Math.max(-most, Math.min(most, wanted));
  return { volts, amps: volts / RESISTOR_OHMS, limited: volts !== wanted };
}
