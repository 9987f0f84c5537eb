import type { ToolStep } from '#contracts/safe-state';
import { placeholdersOf, render } from '../codec/template.js';
import type { Command, Profile, TextReturns } from '../profile/profile.js';
import { onChannel, openChannelsOf, variantsOf, type Phrase, type Utterance } from './command-effects.js';
import { onlySwitchesOff, type Effect, type Setting, type Switch } from './effects.js';

const SOURCE_CLASS = /supply|psu|smu|source|generator|awg|afg|synth|load|laser|magnet|calibrator/;

/** How to ask the instrument for something that a command sets. */
export interface Probe<Of extends Switch | Setting = Switch | Setting> {
  command: string;
  effect: Of;
  query?: string;
  /** Present if the query is the profile's own getter, and not one made from a setter. */
  returns?: TextReturns;
}

interface Act extends Utterance {
  command: Command;
}

/** A profile's outputs: how they are switched off, and how to ask what they do now. */
export class Outputs {
  readonly isSource: boolean;
  readonly switches: Probe<Switch>[] = [];
  readonly levels: Probe<Setting>[] = [];
  /** Settings that take a level out of a limit's reach at some of their values. */
  readonly benders: Probe<Setting>[] = [];
  /** Whether some switch leaves it to the caller which channels there are. */
  readonly hasOpenChannels: boolean;
  private readonly acts: Act[];

  /** Commands with an open channel count only for a `channel`. */
  constructor(
    private readonly profile: Profile,
    channel?: string,
  ) {
    const all = profile.commands.flatMap((command) => {
      const phrase = phraseOf(command);
      const variants = variantsOf(phrase, profile.class, onChannel(phrase, channel ?? '1'));
      return variants.map((variant) => ({ ...variant, command }));
    });
    const switching = all.filter(({ effects }) => effects.some((effect) => 'on' in effect));
    const isGuess = ({ effects }: Act): boolean => effects.some((effect) => 'isGuess' in effect);
    const isOpen = ({ command }: Act): boolean => openChannelsOf(phraseOf(command)).length > 0;
    // A guess can add danger, and must not stand in for a switch that is certain.
    const trustsGuesses = switching.every(isGuess);
    this.acts = all.filter(
      (act) => (trustsGuesses || !isGuess(act)) && (channel !== undefined || !isOpen(act)),
    );
    this.hasOpenChannels = switching.some(isOpen);
    this.isSource = switching.length > 0 || SOURCE_CLASS.test(profile.class);
    for (const act of this.acts) for (const effect of act.effects) this.addProbe(act, effect);
  }

  /** Every output off. Where a separate command selects the channel, that is each in turn. */
  get offSteps(): ToolStep[] {
    const offs = this.acts.filter(({ effects }) => onlySwitchesOff(effects));
    const plainFirst = offs.toSorted((a, b) => Object.keys(a.args).length - Object.keys(b.args).length);
    const plain = ({ message }: Act): string =>
      message
        .toUpperCase()
        .replace(/^:|:STATE?\b/g, '')
        .replace(/([ ,])0\b/g, '$1OFF');
    const distinct = [...Map.groupBy(plainFirst, plain).values()].flatMap((same) => same.slice(0, 1));
    const selecting = this.acts.filter(
      ({ effects }) => effects.length === 1 && effects[0]?.is === 'selection',
    );
    const selections = selecting.filter(({ command }) => command === selecting[0]?.command);
    const ofSelected = distinct.filter(({ effects }) =>
      effects.every((effect) => !('channels' in effect && effect.channels)),
    );
    const again = ofSelected.length > 0 ? selections.flatMap((selection) => [selection, ...ofSelected]) : [];
    return [...distinct, ...again].map(({ command, args }) => ({ tool: command.name, args }));
  }

  variantsOf(phrase: Phrase): Utterance[] {
    return variantsOf(phrase, this.profile.class);
  }

  private addProbe({ command, args, effects }: Act, effect: Effect): void {
    if (!('on' in effect) && !('values' in effect)) return;
    const { read, write, returns, params, name } = command;
    const isAlone = effects.filter(({ is }) => is !== 'selection' && is !== 'housekeeping').length === 1;
    const canAsk =
      read !== undefined &&
      write !== undefined &&
      placeholdersOf(read).every((key) => Object.hasOwn(args, key));
    const how =
      canAsk && isAlone && returns.type !== 'waveform'
        ? { query: render(read, params, args), returns }
        : { query: effect.query };
    const probe = { command: name, effect, ...how };
    if ('on' in effect) return remember(this.switches, probe);
    if (effect.is === 'level' || effect.is === 'compliance') remember(this.levels, probe);
    if (effect.bends?.length === 0 && effect.query !== undefined) remember(this.benders, probe);
  }
}

function phraseOf(command: Command): Phrase {
  return { ...command, template: command.write ?? command.read ?? '' };
}

/** One probe for each thing. A profile's own getter beats a query made from a setter, and that beats none. */
function remember(known: Probe[], probe: Probe): void {
  const { effect: b } = probe;
  const index = known.findIndex(({ effect: a }) => {
    const isSameHeader = a.query === undefined || b.query === undefined || a.query === b.query;
    const isSameThing = 'on' in a || 'on' in b || (a.is === b.is && a.quantity === b.quantity);
    return isSameHeader && isSameThing && a.channels?.join() === b.channels?.join();
  });
  const twin = known[index];
  if (!twin) known.push(probe);
  else if (twin.query === undefined || (probe.returns && !twin.returns)) known[index] = probe;
}

/** A profile that can only switch an output on gains the same command with OFF, so that it has a safe state. */
export function withOffCommand(profile: Profile): Profile {
  const { switches, offSteps } = new Outputs(profile, '1');
  if (offSteps.length > 0 || profile.commands.some(({ name }) => name === 'output_off')) return profile;
  const on = profile.commands.find(
    ({ name, write = '' }) =>
      switches.some(({ command }) => command === name) && /^[^;]*\bON\b[^;]*$/i.test(write),
  );
  if (!on) return profile;
  const write = on.write?.replace(/\bON\b/i, 'OFF');
  const off = { ...on, name: 'output_off', description: 'Switch the output off', write, read: undefined };
  return { ...profile, commands: [...profile.commands, off] };
}
