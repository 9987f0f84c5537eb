import type { ToolStep } from '#contracts/safe-state';
import { placeholdersOf, render } from '../codec/template.js';
import type { Command, Profile, TextReturns } from '../profile/profile.js';
import { variantsOf, type Phrase, type Utterance } from './command-effects.js';
import type { Effect, Setting, Switch } from './effects.js';

const SOURCE_CLASS = /supply|psu|smu|source|generator|awg|afg|synth|load|laser|magnet|calibrator/;

/** How to ask the instrument for something that a command sets. */
export interface Probe<Of extends Switch | Setting> {
  command: string;
  effect: Of;
  query?: string;
  returns?: TextReturns;
}

/** A profile's outputs: how they are switched off, and how to ask what they do now. */
export class Outputs {
  readonly isSource: boolean;
  /** Every output off. */
  readonly offSteps: ToolStep[] = [];
  readonly switches: Probe<Switch>[] = [];
  readonly levels: Probe<Setting>[] = [];

  constructor(private readonly profile: Profile) {
    const offs: { step: ToolStep; isPlain: boolean; message: string }[] = [];
    for (const command of profile.commands) {
      if (command.write === undefined) continue;
      for (const variant of this.variantsOf({ ...command, template: command.write })) {
        for (const effect of variant.effects) this.addProbe(command, variant, effect);
        const { args, effects, message } = variant;
        if (onlySwitchesOff(effects))
          offs.push({ step: { tool: command.name, args }, isPlain: Object.keys(args).length === 0, message });
      }
    }
    const said = new Set<string>();
    for (const { step, message } of offs.toSorted((a, b) => Number(b.isPlain) - Number(a.isPlain))) {
      const plain = message
        .toUpperCase()
        .replace(/^:|:STATE?\b/g, '')
        .replace(/([ ,])0\b/g, '$1OFF');
      if (!said.has(plain)) this.offSteps.push(step);
      said.add(plain);
    }
    this.isSource = this.switches.length > 0 || SOURCE_CLASS.test(profile.class);
  }

  variantsOf(phrase: Phrase): Utterance[] {
    return variantsOf(phrase, this.profile.class);
  }

  private addProbe(command: Command, { args, effects }: Utterance, effect: Effect): void {
    if (!('on' in effect) && effect.is !== 'level' && effect.is !== 'compliance') return;
    const { read, returns, params, name } = command;
    const isAlone = effects.filter(({ is }) => is !== 'selection').length === 1;
    const canAsk = read !== undefined && placeholdersOf(read).every((key) => Object.hasOwn(args, key));
    const own = canAsk && isAlone && returns.type !== 'waveform' && { read, returns };
    const how = own
      ? { query: render(own.read, params, args), returns: own.returns }
      : { query: effect.query };
    const known: Probe<Switch | Setting>[] = 'on' in effect ? this.switches : this.levels;
    const twin = known.findIndex(
      (probe) => probe.effect.channel === effect.channel && isSame(probe.effect, effect),
    );
    // A profile's own getter beats a query made from a setter.
    if (twin < 0) known.push({ command: name, effect, ...how });
    else if ((own && !known[twin]?.returns) || known[twin]?.query === undefined)
      known[twin] = { command: name, effect, ...how };
  }
}

/** A profile that can only switch an output on gains the same command with OFF, so that it has a safe state. */
export function withOffCommand(profile: Profile): Profile {
  const { switches, offSteps } = new Outputs(profile);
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

function isSame(a: Switch | Setting, b: Switch | Setting): boolean {
  const isSameHeader = a.query === undefined || b.query === undefined || a.query === b.query;
  return isSameHeader && ('on' in a || 'on' in b || (a.is === b.is && a.quantity === b.quantity));
}

export function onlySwitchesOff(effects: Effect[]): boolean {
  const acts = effects.filter(({ is }) => is !== 'selection');
  return acts.length > 0 && acts.every((effect) => 'on' in effect && !effect.on);
}
