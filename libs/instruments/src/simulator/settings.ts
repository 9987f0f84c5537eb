import { type Argument, integer, oneOf, type Value } from './parser/arguments.js';
import type { Commands } from './parser/command-table.js';
import { ScpiError } from './parser/scpi-error.js';

/** With a header, it gets a command and a query. Without one, only the model's own commands reach it. */
export type Setting = Argument & { header?: string };

const SLOT = integer({ min: 0, max: 9, initial: 0 });
const BOUND = oneOf('MINimum', 'MAXimum', 'DEFault');

/** What `*RST` resets, `*SAV` stores and `*RCL` brings back. */
export class Settings {
  private values: Record<string, Value>;
  private readonly saved = new Map<number, Record<string, Value>>();

  constructor(
    private readonly table: Record<string, Setting>,
    private readonly channels: number,
  ) {
    this.values = this.initial();
  }

  get(name: string, channel = 1): Value | undefined {
    return this.values[keyOf(name, channel)];
  }

  number(name: string, channel = 1): number {
    return Number(this.get(name, channel));
  }

  set(name: string, value: Value, channel = 1): void {
    this.values[keyOf(name, channel)] = value;
  }

  snapshot(): Record<string, Value> {
    return { ...this.values };
  }

  commands(): Commands {
    const commands: Commands = {
      '*RST': () => {
        this.values = this.initial();
      },
      '*SAV slot': ({ args: [slot = ''] }) => {
        this.saved.set(SLOT.parse(slot), this.snapshot());
      },
      '*RCL slot': ({ args: [slot = ''] }) => {
        this.values = { ...(this.saved.get(SLOT.parse(slot)) ?? this.initial()) };
      },
    };
    for (const [name, setting] of Object.entries(this.table)) {
      if (!setting.header) continue;
      commands[`${setting.header} value`] = ({ channel, args: [value = ''] }) => {
        this.set(name, setting.parse(value, channel), channel);
      };
      commands[`${setting.header}? [bound]`] = ({ channel, args: [bound] }) => {
        if (!bound) return setting.format(this.get(name, channel) ?? setting.initial);
        if (typeof setting.initial !== 'number') throw new ScpiError(-108);
        return setting.format(setting.parse(BOUND.parse(bound), channel));
      };
    }
    return commands;
  }

  private initial(): Record<string, Value> {
    const values: Record<string, Value> = {};
    for (const [name, { header, initial }] of Object.entries(this.table)) {
      const channels = header?.includes('#') === false ? 1 : this.channels;
      for (let channel = 1; channel <= channels; channel++) values[keyOf(name, channel)] = initial;
    }
    return values;
  }
}

function keyOf(name: string, channel: number): string {
  return channel === 1 ? name : `${name}${channel}`;
}
