import type { Feed, OperatingPoint } from '../board.js';
import type { Behaviour, Model, Rig } from '../model.js';
import { oneOf, onOff, real, realText } from '../parser/arguments.js';
import type { Commands } from '../parser/command-table.js';
import { ScpiError } from '../parser/scpi-error.js';
import type { Setting } from '../settings.js';

const CHANNEL = oneOf('CH1', 'CH2', 'CH3');

/** One output, on the board. */
export const KEYSIGHT_E36103B = supply({
  identity: 'Keysight Technologies,E36103B,{serial},1.0.2-1.02',
  volts: [20.6],
  amps: [2.06],
  output: onOff(),
  ownCommands: (outputs) => ({
    '[SOURce:]VOLTage:PROTection:TRIPped?': () => outputs.trippedBy('voltage'),
    '[SOURce:]CURRent:PROTection:TRIPped?': () => outputs.trippedBy('current'),
    'OUTPut:PROTection:CLEar': () => outputs.clearTrip(),
  }),
});

/** Three outputs, of which the first is on the board. The others are open. */
export const RIGOL_DP832 = supply({
  identity: 'RIGOL TECHNOLOGIES,DP832,{serial},00.01.16',
  volts: [32, 32, 5.3],
  amps: [3.2, 3.2, 3.2],
  output: onOff(false, ['OFF', 'ON']),
  ownCommands: (outputs) => ({
    'OUTPut:MODE? [channel]': ({ args }) => (outputs.operatingPoint(channelOf(args)).limited ? 'CC' : 'CV'),
    'OUTPut:OVP:CLEar [channel]': ({ args }) => outputs.clearTrip(channelOf(args)),
    'OUTPut:OCP:CLEar [channel]': ({ args }) => outputs.clearTrip(channelOf(args)),
  }),
});

interface Make {
  identity: string;
  /** The most that each channel can be set to. */
  volts: number[];
  amps: number[];
  output: Setting;
  ownCommands: (outputs: Outputs) => Commands;
}

function supply({ identity, volts, amps, output, ownCommands }: Make): Model {
  const channels = volts.length;
  const voltage = real({ min: 0, max: volts, initial: 0, unit: 'V' });
  const current = real({ min: 0, max: amps, initial: 2, unit: 'A' });
  const highest = Math.ceil(Math.max(...volts) * 1.03);
  // A supply with several channels takes one, as in `CH2`, before the other arguments.
  const [named, optional] = channels > 1 ? ['channel,', ' [channel]'] : ['', ''];
  const split = (args: string[]): [number, string[]] =>
    named ? [channelOf(args), args.slice(1)] : [1, args];

  function start(rig: Rig): Behaviour {
    const { settings, reading } = rig;
    const outputs = new Outputs(rig, channels);
    const commands: Commands = {
      [`OUTPut[:STATe] ${named}state`]: ({ args }) => {
        const [channel, [state = '']] = split(args);
        outputs.switch(channel, output.parse(state) === true);
      },
      [`OUTPut[:STATe]?${optional}`]: ({ args }) =>
        output.format(settings.get('output', channelOf(args)) ?? false),
      [`APPLy ${named}volts[,amps]`]: ({ args }) => {
        const [channel, [level = '', limit]] = split(args);
        const newVolts = voltage.parse(level, channel);
        if (limit) settings.set('current', current.parse(limit, channel), channel);
        settings.set('voltage', newVolts, channel);
      },
      [`APPLy?${optional}`]: ({ args }) =>
        `"${['voltage', 'current'].map((name) => realText(settings.number(name, channelOf(args)))).join()}"`,
      [`MEASure[:SCALar][:VOLTage][:DC]?${optional}`]: ({ args }) =>
        reading(outputs.operatingPoint(channelOf(args)).volts, 0.001),
      [`MEASure[:SCALar]:CURRent[:DC]?${optional}`]: ({ args }) =>
        reading(outputs.operatingPoint(channelOf(args)).amps, 0.0002),
      ...ownCommands(outputs),
    };
    return { commands, settle: () => outputs.protect(), trip: () => outputs.latch(1, 'current') };
  }

  const settings = {
    voltage: { header: '[SOURce#:]VOLTage[:LEVel][:IMMediate][:AMPLitude]', ...voltage },
    current: { header: '[SOURce#:]CURRent[:LEVel][:IMMediate][:AMPLitude]', ...current },
    overvoltage: {
      header: '[SOURce#:]VOLTage:PROTection[:LEVel]',
      ...real({ min: 0, max: highest, initial: highest, unit: 'V' }),
    },
    overvoltageArmed: { header: '[SOURce#:]VOLTage:PROTection:STATe', ...onOff() },
    overcurrentArmed: { header: '[SOURce#:]CURRent:PROTection:STATe', ...onOff() },
    output,
    tripped: oneOf('NONE'),
  };
  return { identity, channels, settings, start };
}

function channelOf([name = 'CH1']: string[]): number {
  return Number(CHANNEL.parse(name).slice(2));
}

type Protection = 'voltage' | 'current';

/** What is at the terminals, and the protection that watches them. */
class Outputs {
  constructor(
    private readonly rig: Rig,
    private readonly channels: number,
  ) {
    rig.board.connect(() => {
      this.protect();
      return this.feed(1);
    });
  }

  operatingPoint(channel: number): OperatingPoint {
    const feed = this.feed(channel);
    return channel === 1 ? this.rig.board.drawFrom(feed) : { volts: feed.volts, amps: 0, limited: false };
  }

  switch(channel: number, on: boolean): void {
    if (on && this.rig.settings.get('tripped', channel) !== 'NONE') throw new ScpiError(-221);
    this.rig.settings.set('output', on, channel);
  }

  protect(): void {
    const { settings } = this.rig;
    for (let channel = 1; channel <= this.channels; channel++) {
      const { volts, limited } = this.operatingPoint(channel);
      const isOver = volts > settings.number('overvoltage', channel);
      if (isOver && settings.get('overvoltageArmed', channel)) this.latch(channel, 'voltage');
      else if (limited && settings.get('overcurrentArmed', channel)) this.latch(channel, 'current');
    }
  }

  latch(channel: number, cause: Protection): void {
    this.rig.settings.set('output', false, channel);
    this.rig.settings.set('tripped', cause, channel);
  }

  trippedBy(cause: Protection): string {
    return this.rig.settings.get('tripped') === cause ? '1' : '0';
  }

  clearTrip(channel = 1): void {
    this.rig.settings.set('tripped', 'NONE', channel);
  }

  private feed(channel: number): Feed {
    const { settings } = this.rig;
    const volts = settings.get('output', channel) ? settings.number('voltage', channel) : 0;
    return { volts, limitAmps: settings.number('current', channel) };
  }
}
