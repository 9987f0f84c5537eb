import type { Unit } from '../../scpi/message.js';
import { headerPattern } from './header.js';
import { ScpiError } from './scpi-error.js';

export type Reply = string | Buffer;

export interface Call {
  /** The header's numeric suffix, or 1. */
  channel: number;
  args: string[];
}

/** It throws a `ScpiError` to refuse, before it has changed anything. */
export type Handler = ((call: Call) => Reply) | ((call: Call) => void);

/**
 * By a manual's notation, with a word for each argument: `APPLy volts[,amps]`, `MEASure:VOLTage? [range]`.
 * A handler is called only with as many arguments as that allows. `...` allows any number more.
 */
export type Commands = Record<string, Handler>;

export class CommandTable {
  private readonly entries;

  constructor(
    commands: Commands,
    private readonly channels: number,
  ) {
    this.entries = Object.entries(commands).map(([notation, handler]) => {
      const [header = '', args = ''] = notation.split(' ');
      return {
        pattern: headerPattern(header),
        fewest: countWords(args.replace(/\[.*/, '')),
        most: args.includes('...') ? Infinity : countWords(args),
        handler,
      };
    });
  }

  run({ nodes, isQuery, args }: Unit): Reply | undefined {
    const header = nodes.join(':') + (isQuery ? '?' : '');
    const entry = this.entries.find(({ pattern }) => pattern.test(header));
    if (!entry) throw new ScpiError(-113);
    const channel = Number(entry.pattern.exec(header)?.[1] ?? 1);
    if (channel < 1 || channel > this.channels) throw new ScpiError(-114);
    if (args.length > entry.most) throw new ScpiError(-108);
    if (args.length < entry.fewest || args.includes('')) throw new ScpiError(-109);
    const reply = entry.handler({ channel, args });
    return isQuery ? (reply as Reply) : undefined;
  }
}

function countWords(text: string): number {
  return text.match(/\w+/g)?.length ?? 0;
}
