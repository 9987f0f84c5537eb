import { unitsOf, type Unit } from '../scpi/message.js';
import { scpiNumber } from '../scpi/numbers.js';
import { channelsIn, channelsOf, isChannel, type OnChannels } from './channels.js';

/** What one part of a message does, as far as safety goes. */
export type Effect =
  /** A read-out says which data the next query fetches, and in what form. */
  | { is: 'read' | 'read-out' | 'selection' | 'housekeeping' | 'acting query' | 'recall' | 'reset' }
  /** On a source-measure unit, it switches on an output that is off. */
  | { is: 'measurement' }
  /** On a source, it is dangerous whatever the state. */
  | { is: 'hazard'; reason: string }
  | Switch
  | Setting;

export interface Switch extends OnChannels {
  is: 'switch';
  on: boolean;
  /** Only its command's name says so. */
  isGuess?: boolean;
  /** Asks whether the output is on. */
  query?: string;
}

export interface Setting extends OnChannels {
  /** A stored level takes effect later, as at a trigger. A compliance bounds what another level drives. */
  is: 'level' | 'stored level' | 'compliance' | 'setting';
  /** The header in short form without optional nodes, so the same for every way to set one thing. */
  quantity: string;
  /** NaN where only the instrument knows the number, as for `MAX` or `UP`. */
  values: number[];
  /** Quantities whose true value it changes, as an offset or a series connection does. */
  bends?: string[];
  /** It chooses which level drives the output. */
  isMode?: boolean;
  /** A lower value draws more, as a load's resistance does. */
  isInverse?: boolean;
  query?: string;
}

const OPTIONAL = /^(SOUR|LEV|IMM|AMPL|CW|FIX|C|CH|CHAN)$/;
const QUANTITY = /^(VOLT|CURR|POW|RES|FREQ|TEMP)$/;
const STORED = /^(TRIG|STAR|STOP|LIST|SWE|LIN|LOG|TRAN|[ABT]LEV)$/;
const NO_LEVEL =
  /:(PROT|RANG|SLEW|SENS|DEL|NPLC|STEP|DWEL|POIN|APER|FILT|RESP|[AB]?WIDT?|DCYC|RISE|FALL|COUN|TIME?|FREQ|LIM:(STAT|HIT)|[IV]LIM:TRIP)(:|$)/;
const COMPLIANCE = /^SENS:(VOLT|CURR)(?::DC)?:PROT$|^(?:VOLT:(ILIM)|CURR:(?:VLIM|COMP))$/;
const ACTING_QUERY =
  /^(\*(TST|CAL|ESR)|SYST:ERR.*|ERR|(CAL|TEST|DIAG|AUT)(:.*)?|R|DATA:REM|STAT:(?!.*(COND|ENAB)$).*)$/;
const RECALL = /^(\*(RCL|DMC|DDT|EMC)|(.*:)?(RCL|REC)(:.*)?|M?MEM:LOAD.*|SYST:(SET|KEY)|PROG:.*|OUTP:PON.*)$/;
const READ_OUT =
  /^(WAV:(SOUR|FORM|MODE|POIN|BYT|UNS|STAR|STOP|STR).*|WFMO?:.*|FORM(:(DATA|BORD))?|HEAD|DATA?:(SOUR?|ENC|WIDT?|STAR|STOP))$/;
const LOAD_SWITCH = /^(INP|LOAD)(:STAT|:SHOR(:STAT)?)?$/;
const SWITCH = /^(OUTP|OUT|OP|OPAL|RF)(:(STAT|ALL|GEN|MAST))*$/;
const COUPLING = /^(OUTP|INST):(PAIR|TRAC|SER|PAR|LOAD|IMP|COUP|COM)|^(TRAN|LIST)(:STAT)?$/;
const MULTIPLIERS: Record<string, number> = { M: 1e-3, U: 1e-6, N: 1e-9, K: 1e3, G: 1e9 };

const isSourceMeter = (instrumentClass: string): boolean => /smu|source_?me/.test(instrumentClass);
const isLoad = (instrumentClass: string): boolean => instrumentClass.includes('load');

/** Reads a message as the instrument will, whatever its profile says of it. */
export function effectsOf(message: string, instrumentClass: string): Effect[] {
  const assigned = [...message.matchAll(/\.output\s*=\s*([\w.]+)/gi)];
  if (assigned.length > 0)
    return assigned.map(([, state = '']) => ({ is: 'switch', on: !/OFF$|^0$/i.test(state) }));
  let selection: (OnChannels & { text: string }) | undefined;
  return unitsOf(message).flatMap((unit): Effect[] => {
    const path = unit.nodes
      .map(shortForm)
      .filter((node, index) => !OPTIONAL.test(node) || (node === 'SOUR' && index > 0))
      .join(':');
    if (unit.isQuery) return [{ is: queryEffect(path, instrumentClass) }];
    if (/^INST(:N?SEL)?$/.test(path)) {
      const [chosen = ''] = unit.args;
      selection = { text: `:${unit.nodes.join(':')} ${chosen};`, channels: channelsIn(chosen) };
      return [{ is: 'selection' }];
    }
    const channels = channelsOf(unit) ?? selection?.channels;
    const query =
      `${selection?.text ?? ''}:${unit.nodes.join(':')}? ${unit.args.filter(isChannel).join()}`.trim();
    return writeEffects(path, unit, instrumentClass).map((effect) =>
      'on' in effect || 'values' in effect ? { channels, query, ...effect } : effect,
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
      : [{ is: 'switch', on: !nodes.at(-1)?.endsWith('0'), channels: undefined, query: undefined }];
  // Clearing a trip gives back the output that it had switched off.
  if (/(^|:)PROT:CLE$|^OUTP:ON$/.test(path)) return [{ is: 'switch', on: true, query: undefined }];
  if (path === 'OUTP:OFF') return [{ is: 'switch', on: false, query: undefined }];
  if (isSourceMeter(instrumentClass) && /^(CONF|INIT)/.test(path)) return [{ is: 'measurement' }];
  if (/^INIT|:(ARM|INIT)$/.test(path) && !(args.length > 0 && meansOff(args)))
    return [{ is: 'hazard', reason: 'it starts a stored sweep, list or wave' }];
  if (/^OUTP:DEL(:FALL)?$/.test(path) && !meansOff(args))
    return [{ is: 'hazard', reason: 'it delays switching off' }];
  if (/^\*(OPC|WAI|CLS)$/.test(path)) return [{ is: 'housekeeping' }];
  if (/^(\*RST|SYST:PRES)$/.test(path)) return [{ is: 'reset' }];
  if (RECALL.test(path)) return [{ is: 'recall' }];
  if (READ_OUT.test(path) && !nodes[0]?.startsWith('SOUR')) return [{ is: 'read-out' }];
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
  const compliance = COMPLIANCE.exec(path);
  if (compliance)
    return { is: 'compliance', quantity: compliance[1] ?? (compliance[2] ? 'CURR' : 'VOLT'), values };
  const [quantity = '', ...rest] = nodes.filter((node) => !STORED.test(node));
  const other = { is: 'setting', quantity: path, values } as const;
  if (!QUANTITY.test(quantity)) return { ...other, ...modeOf(path, args, instrumentClass) };
  const isInverse = quantity === 'RES' || (quantity === 'VOLT' && isLoad(instrumentClass));
  if (rest.length === 0)
    return { is: nodes.length > 1 ? 'stored level' : 'level', quantity, values, isInverse };
  if (NO_LEVEL.test(path)) return other;
  if (!/^(OFFS|HIGH|LOW|LIM)$/.test(rest.join(':')))
    return { ...other, bends: /^FIX/i.test(args[0] ?? '') ? [] : [quantity] };
  // Some supplies call their current setting a limit.
  if (rest[0] === 'LIM') return { is: 'compliance', quantity, values };
  return { ...other, is: 'level', bends: rest[0] === 'OFFS' && values[0] === 0 ? [] : [quantity] };
}

function modeOf(
  path: string,
  [first = '']: string[],
  instrumentClass: string,
): Pick<Setting, 'bends' | 'isMode'> {
  if (COUPLING.test(path)) return { bends: meansOff([first]) ? [] : ['VOLT', 'CURR'] };
  if (!/^(FUNC(:MODE)?|MODE)$/.test(path)) return {};
  const driven = shortForm(
    first.toUpperCase().replace(/["']/g, '').replace(/^CC.*/, 'CURR').replace(/^CV.*/, 'VOLT'),
  );
  const usual = isSourceMeter(instrumentClass) ? 'VOLT' : isLoad(instrumentClass) ? 'CURR' : undefined;
  return usual ? { isMode: true, bends: driven === usual || driven === 'FIX' ? [] : [usual] } : {};
}

export function meansOff(args: string[]): boolean {
  const word = args.find((arg) => /^(ON|OFF)$/i.test(arg)) ?? args.at(-1) ?? '';
  return /^(OFF|FALSE|NONE|DIS(ABLED?)?)$/i.test(word) || scpiNumber(word) === 0;
}

/** It may also wait, ask, or set a source's level to zero. */
export function onlySwitchesOff(effects: Effect[]): boolean {
  const isZero = (effect: Effect): boolean =>
    effect.is === 'level' &&
    /^(VOLT|CURR)$/.test(effect.quantity) &&
    !effect.isInverse &&
    effect.values.every((value) => value === 0);
  const acts = effects.filter(
    (effect) => !['selection', 'housekeeping', 'read'].includes(effect.is) && !isZero(effect),
  );
  return acts.length > 0 && acts.every((effect) => 'on' in effect && !effect.on);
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
