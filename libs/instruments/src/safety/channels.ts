import type { Unit } from '../scpi/message.js';

const MOST_IN_RANGE = 64;

export interface OnChannels {
  /** Numbers, or names such as `P6V`. Absent where it may be any, or all. */
  channels?: string[];
}

export function isChannel(arg: string): boolean {
  return /^(\(@.*\)|(CH|CHAN|CHANNEL|OUT|OUTP)\d+|[PN]\d+V|ALL)$/i.test(arg);
}

/** Those that its arguments name, or else its header. */
export function channelsOf({ nodes, args }: Unit): string[] | undefined {
  const named = args.filter(isChannel);
  const numbered = nodes.find((node) => /^[A-Z]+\d+$/.test(node));
  return named.length > 0 ? channelsIn(named.join()) : numbered ? channelsIn(numbered) : undefined;
}

export function channelsIn(text: string): string[] | undefined {
  const channels: string[] = [];
  for (const item of text
    .toUpperCase()
    .replace(/[(@)\s]/g, '')
    .split(',')) {
    const [, from, to = from] = /^[A-Z]*(\d+)(?::(\d+))?$/.exec(item) ?? [];
    const count = Number(to) - Number(from) + 1;
    if (count > 0 && count <= MOST_IN_RANGE)
      channels.push(...Array.from({ length: count }, (_, index) => String(Number(from) + index)));
    else if (/^[PN]\d+V$/.test(item)) channels.push(item);
    else return undefined;
  }
  return channels;
}

export function mayShareChannel({ channels: these }: OnChannels, { channels: those }: OnChannels): boolean {
  const isNumber = (channel: string): boolean => /^\d/.test(channel);
  return !these || !those || these.some((a) => those.some((b) => a === b || isNumber(a) !== isNumber(b)));
}
