import type { Behaviour, Model, Rig } from '../model.js';
import { integer, oneOf, onOff, real, realText } from '../parser/arguments.js';
import type { Commands } from '../parser/command-table.js';
import type { Setting } from '../settings.js';

const SOURCE = oneOf('CHANnel1', 'CHANnel2', 'CHANnel3', 'CHANnel4');
const DIVISIONS_ACROSS = 10;
const CODES_PER_DIVISION = 32;
/** A record repeats this many samples, which is what makes ten million of them quick. */
const TILE_SAMPLES = 1000;
const RIPPLE_SAMPLES = 100;
const RIPPLE_PER_VOLT = 0.003;
const NOISE_VOLTS = 0.008;

const SHARED_SETTINGS: Record<string, Setting> = {
  timebase: { header: 'TIMebase:SCALe', ...real({ min: 5e-9, max: 20, initial: 0.001, unit: 'S' }) },
  scale: { header: 'CHANnel#:SCALe', ...real({ min: 0.001, max: 10, initial: 1, unit: 'V' }) },
  offset: { header: 'CHANnel#:OFFSet', ...real({ min: -40, max: 40, initial: 0, unit: 'V' }) },
  displayed: { header: 'CHANnel#:DISPlay', ...onOff(true) },
  source: { header: 'WAVeform:SOURce', ...SOURCE },
  format: { header: 'WAVeform:FORMat', ...oneOf('BYTE') },
};

/** An Infiniium, whose bytes are signed. */
export const KEYSIGHT_DSOS054A: Model = {
  identity: 'KEYSIGHT TECHNOLOGIES,DSOS054A,{serial},06.30.01102',
  channels: 4,
  settings: {
    ...SHARED_SETTINGS,
    points: { header: 'ACQuire:POINts[:ANALog]', ...integer({ min: 1000, max: 10_000_000, initial: 1000 }) },
    headers: { header: 'SYSTem:HEADer', ...onOff() },
    streaming: { header: 'WAVeform:STReaming', ...onOff() },
  },
  start: (rig) => start(rig, { formatCode: 1, middleCode: 0 }),
};

/** An InfiniiVision, whose bytes are unsigned. */
export const KEYSIGHT_DSOX1204G: Model = {
  identity: 'KEYSIGHT TECHNOLOGIES,DSOX1204G,{serial},02.10.2019111333',
  channels: 4,
  settings: {
    ...SHARED_SETTINGS,
    points: { header: 'WAVeform:POINts', ...integer({ min: 100, max: 1_000_000, initial: 1000 }) },
    pointsMode: { header: 'WAVeform:POINts:MODE', ...oneOf('NORMal', 'MAXimum', 'RAW') },
    unsigned: { header: 'WAVeform:UNSigned', ...oneOf('1', 'ON') },
  },
  start: (rig) => start(rig, { formatCode: 0, middleCode: 128 }),
};

function start(
  { settings, board, noise, reading }: Rig,
  { formatCode, middleCode }: { formatCode: number; middleCode: number },
): Behaviour {
  const channelOf = (source: unknown): number => Number(SOURCE.parse(String(source)).slice(-1));
  const voltsOn = (channel: number): number => (channel === 1 ? board.railVolts : 0);

  function vertical(): { channel: number; step: number; origin: number } {
    const channel = channelOf(settings.get('source'));
    const step = settings.number('scale', channel) / CODES_PER_DIVISION;
    return { channel, step, origin: settings.number('offset', channel) };
  }

  function preamble(): string {
    const { step, origin } = vertical();
    const points = settings.number('points');
    const span = settings.number('timebase') * DIVISIONS_ACROSS;
    const x = [realText(span / points), realText(-span / 2), 0];
    return [formatCode, 1, points, 1, ...x, realText(step), realText(origin), middleCode].join();
  }

  function block(): Buffer {
    const { channel, step, origin } = vertical();
    const level = voltsOn(channel);
    const tile = Uint8Array.from({ length: TILE_SAMPLES }, (_, index) => {
      const ripple = level * RIPPLE_PER_VOLT * Math.sin((2 * Math.PI * index) / RIPPLE_SAMPLES);
      const code = Math.round((level + ripple + noise() * NOISE_VOLTS - origin) / step);
      return Math.max(-128, Math.min(127, code)) + middleCode;
    });
    const points = settings.number('points');
    const header = `#${String(points).length}${points}`;
    const bytes = Buffer.allocUnsafe(header.length + points);
    return bytes.fill(tile, bytes.write(header));
  }

  const commands: Commands = {
    'WAVeform:PREamble?': preamble,
    'WAVeform:DATA?': block,
    'MEASure:VAVerage? interval,source': ({ args: [interval = '', source] }) => {
      oneOf('DISPlay', 'CYCLe').parse(interval);
      return reading(voltsOn(channelOf(source)), 0.002);
    },
    'MEASure:VPP? source': ({ args: [source] }) =>
      reading(2 * (voltsOn(channelOf(source)) * RIPPLE_PER_VOLT + NOISE_VOLTS), 0.001),
  };
  return { commands };
}
