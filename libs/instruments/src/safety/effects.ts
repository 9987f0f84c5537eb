import { unitsOf, type Unit } from '../scpi/message.js';
import { scpiNumber } from '../scpi/numbers.js';

/** What one part of a message does, as far as safety goes. */
export type Effect =
  | { is: 'read' | 'selection' | 'acting query' | 'recall' | 'reset' }
  /** On a source-measure unit, it switches on an output that is off. */
  | { is: 'measurement' }
  | Switch
  | Setting;

export interface Switch {
  is: 'switch';
  on: boolean;
  channel?: number;
  /** Asks whether the output is on. */
  query?: string;
}

export interface Setting {
  /** A stored level takes effect later, as at a trigger. A compliance bounds what another level drives. */
  is: 'level' | 'stored level' | 'compliance' | 'setting';
  /** The header in short form without optional nodes, so the same for every way to set one thing. */
  quantity: string;
  /** NaN where only the instrument knows the number, as for `MAX` or `UP`. */
  values: number[];
  /** Quantities whose true value it changes, as an offset or a series connection does. */
  bends?: string[];
  channel?: number;
  query?: string;
}

const OPTIONAL = /^(SOUR|LEV|IMM|AMPL|CW|FIX|C|CH|CHAN)$/;
const QUANTITY = /^(VOLT|CURR|POW|RES|FREQ|TEMP)$/;
const STORED = /^(TRIG|STAR|STOP|LIST|TLEV)$/;
const NO_LEVEL = /:(PROT|RANG|SLEW|SENS|DEL|NPLC|STEP|DWEL|POIN|APER|LIM:(STAT|HIT))(:|$)|:(ILIM|VLIM):TRIP/;
const ACTING_QUERY =
  /^(\*(TST|CAL|ESR)|SYST:ERR.*|ERR|(CAL|TEST|DIAG|AUT)(:.*)?|R|DATA:REM|STAT:(?!.*(COND|ENAB)$).*)$/;
const RECALL = /^(\*(RCL|DMC|DDT|EMC)|(.*:)?(RCL|REC)(:.*)?|M?MEM:LOAD.*|SYST:SET|PROG:.*|OUTP:PON.*)$/;
const READ_OUT = /^((WAV|WFM|WFMO|FORM|HEAD)(:.*)?|DATA?:(SOUR?|ENC|WID|WIDT|STAR|STOP))$/;
const LOAD_SWITCH = /^(INP|LOAD)(:STAT|:SHOR(:STAT)?)?$/;
const SWITCH = /^(OUTP|OUT|OP|OPAL|RF)(:(STAT|ALL|GEN|MAST))*$/;
const COUPLING = /^(OUTP|INST):(PAIR|TRAC|SER|PAR|LOAD|IMP|COUP|COM)/;
const MULTIPLIERS: Record<string, number> = { M: 1e-3, U: 1e-6, N: 1e-9, K: 1e3, G: 1e9 };

export const isSourceMeter = (instrumentClass: string): boolean => /smu|source_?me/.test(instrumentClass);
export const isLoad = (instrumentClass: string): boolean => instrumentClass.includes('load');

/** Reads a message as the instrument will, whatever its profile says of it. */
export function effectsOf(message: string, instrumentClass: string): Effect[] {
  const assigned = [...message.matchAll(/\.output\s*=\s*([\w.]+)/gi)];
  if (assigned.length > 0)
    return assigned.map(([, state = '']) => ({ is: 'switch', on: !/OFF$|^0$/i.test(state) }));
  let selection: { text: string; channel?: number } | undefined;
  return unitsOf(message).flatMap((unit): Effect[] => {
    const path = unit.nodes
      .map(shortForm)
      .filter((node, index) => !OPTIONAL.test(node) || (node === 'SOUR' && index > 0))
      .join(':');
    if (unit.isQuery) return [{ is: queryEffect(path, instrumentClass) }];
    if (/^INST(:N?SEL)?$/.test(path)) {
      const [chosen = ''] = unit.args;
      selection = { text: `:${unit.nodes.join(':')} ${chosen};`, channel: channelIn(`CH${chosen}`) };
      return [{ is: 'selection' }];
    }
    const channel = channelOf(unit) ?? selection?.channel;
    const channelArgs = unit.args.filter(isChannel).join(',');
    const query = `${selection?.text ?? ''}:${unit.nodes.join(':')}? ${channelArgs}`.trim();
    return writeEffects(path, unit, instrumentClass).map((effect) =>
      'on' in effect || 'values' in effect ? { channel, query, ...effect } : effect,
    );
  });
}

function queryEffect(path: string, instrumentClass: string): 'measurement' | 'acting query' | 'read' {
  if (isSourceMeter(instrumentClass) && /^(MEAS|READ)/.test(path)) return 'measurement';
  return ACTING_QUERY.test(path) ? 'acting query' : 'read';
}

function writeEffects(path: string, { nodes, args: all }: Unit, instrumentClass: string): Effect[] {
  const args = all.filter((arg) => !isChannel(arg));
  if (SWITCH.test(path) || (isLoad(instrumentClass) && LOAD_SWITCH.test(path)))
    return args.length > 0
      ? [{ is: 'switch', on: !meansOff(args) }]
      : [{ is: 'switch', on: !nodes.at(-1)?.endsWith('0'), channel: undefined, query: undefined }];
  // Clearing a trip gives back the output that it had switched off.
  if (/:PROT:CLE$|^OUTP:ON$/.test(path)) return [{ is: 'switch', on: true, query: undefined }];
  if (path === 'OUTP:OFF') return [{ is: 'switch', on: false, query: undefined }];
  if (isSourceMeter(instrumentClass) && /^(CONF|INIT)/.test(path)) return [{ is: 'measurement' }];
  if (/^(\*RST|SYST:PRES)$/.test(path)) return [{ is: 'reset' }];
  if (RECALL.test(path)) return [{ is: 'recall' }];
  if (READ_OUT.test(path)) return [{ is: 'read' }];
  if (path.startsWith('APPL')) return applied(path, args);
  return [settingOf(path, args, instrumentClass)];
}

/** A supply takes voltage and current. A generator takes frequency, amplitude and offset, and switches on. */
function applied(path: string, args: string[]): Effect[] {
  const numbers = args.filter((arg) => /^([-+.\d]|MIN|MAX|DEF|UP|DOWN)/i.test(arg));
  const isGenerator = /:(?!VOLT|CURR)/.test(path);
  const named = /:(VOLT|CURR)/.exec(path)?.[1];
  if (named) return [{ is: 'level', quantity: named, values: numbers.map(numberOnWire), query: undefined }];
  const levels = (isGenerator ? ['FREQ', 'VOLT', 'VOLT:OFFS'] : ['VOLT', 'CURR']).flatMap(
    (quantity, index) => {
      const text = (isGenerator ? numbers : numbers.slice(-2))[index];
      return text === undefined ? [] : { ...settingOf(quantity, [text], ''), query: undefined };
    },
  );
  return isGenerator ? [...levels, { is: 'switch', on: true, query: undefined }] : levels;
}

function settingOf(path: string, args: string[], instrumentClass: string): Setting {
  const values = args.map(numberOnWire);
  const nodes = path.split(':');
  const compliance = /^SENS:(VOLT|CURR)(?::DC)?:PROT$|^(?:VOLT|CURR):([IV])LIM$/.exec(path);
  if (compliance)
    return { is: 'compliance', quantity: compliance[1] ?? (compliance[2] === 'V' ? 'VOLT' : 'CURR'), values };
  const [quantity = '', ...rest] = nodes.filter((node) => !STORED.test(node));
  const other = { is: 'setting', quantity: path, values } as const;
  if (!QUANTITY.test(quantity)) return { ...other, bends: bentBy(path, args, instrumentClass) };
  if (rest.length === 0) return { is: nodes.length > 1 ? 'stored level' : 'level', quantity, values };
  if (NO_LEVEL.test(path) || /^FIX/i.test(args[0] ?? '')) return other;
  if (!/^(OFFS|HIGH|LOW|LIM)$/.test(rest.join(':'))) return { ...other, bends: [quantity] };
  // Some supplies call their current setting a limit.
  if (rest[0] === 'LIM') return { is: 'compliance', quantity, values };
  return { ...other, is: 'level', bends: rest[0] === 'OFFS' && values[0] === 0 ? [] : [quantity] };
}

function bentBy(path: string, [first = '']: string[], instrumentClass: string): string[] {
  if (COUPLING.test(path)) return meansOff([first]) ? [] : ['VOLT', 'CURR'];
  if (!/^(FUNC(:MODE)?|MODE)$/.test(path)) return [];
  const driven = shortForm(first.toUpperCase().replace(/^CC.*/, 'CURR').replace(/^CV.*/, 'VOLT'));
  if (isSourceMeter(instrumentClass)) return driven === 'VOLT' ? [] : ['VOLT'];
  return isLoad(instrumentClass) && driven !== 'CURR' ? ['CURR'] : [];
}

export function meansOff(args: string[]): boolean {
  const word = args.find((arg) => /^(ON|OFF)$/i.test(arg)) ?? args.at(-1) ?? '';
  return /^(OFF|FALSE|DIS(ABLED?)?)$/i.test(word) || scpiNumber(word) === 0;
}

/** In the base unit. */
export function numberOnWire(text: string): number {
  const [, digits = '', multiplier = '', unit] =
    /^([-+.\de]+?)\s*(?:([MUNKG]?)(V|VPP|A|W|HZ|OHM|DBM))?$/i.exec(text.trim()) ?? [];
  const isMega = /^M(HZ|OHM)$/i.test(multiplier + String(unit));
  const number = scpiNumber(digits) ?? NaN;
  if (!multiplier) return number;
  return Number((number * (isMega ? 1e6 : (MULTIPLIERS[multiplier.toUpperCase()] ?? NaN))).toPrecision(15));
}

/** By SCPI's rule, and without its number. */
function shortForm(node: string): string {
  const word = node.replace(/\d+$/, '');
  return word.length <= 4 ? word : word.slice(0, 4).replace(/[AEIOU]$/, '');
}

function isChannel(arg: string): boolean {
  return /^(\(@.*\)|(CH|CHAN|CHANNEL|OUT|OUTP)\d+|[PN]\d+V|ALL)$/i.test(arg);
}

/** Only where the message names exactly one. */
function channelOf({ nodes, args }: Unit): number | undefined {
  const named = args.filter(isChannel);
  if (named.length > 0) return named.length === 1 ? channelIn(String(named[0])) : undefined;
  return nodes.map(channelIn).find((channel) => channel !== undefined);
}

function channelIn(text: string): number | undefined {
  const [, digits] = /^(?:\(@|[A-Z]+)(\d+)\)?$/i.exec(text) ?? [];
  return digits === undefined ? undefined : Number(digits);
}

export function mayShareChannel(a: { channel?: number }, b: { channel?: number }): boolean {
  return a.channel === undefined || b.channel === undefined || a.channel === b.channel;
}
