import type { Bench, Entry, LastCall, Update } from '../api/types';
import { Store, useStore } from './store';

export const CALLS_SHOWN = 100;

const NATURAL_ORDER = new Intl.Collator('en', { numeric: true });

/** What the event stream has said. */
export interface Lab {
  link: 'connecting' | 'live' | 'lost';
  benches?: Bench[];
  /** Newest first. */
  calls?: Entry[];
  /** By `bench/device`. */
  states: Record<string, unknown>;
  /** By `bench/device tool`. */
  lastCalls: Record<string, LastCall>;
}

export const NOTHING_HEARD: Lab = { link: 'connecting', states: {}, lastCalls: {} };

export const lab = new Store(NOTHING_HEARD);

export function useLab<Part>(select: (lab: Lab) => Part): Part {
  return useStore(lab, select);
}

export function withUpdate(before: Lab, update: Update, query: URLSearchParams): Lab {
  const { benches, removed = [], calls, states, forget = [], lastCalls = [] } = update;
  const watched = query.get('watch') ?? '';
  const after: Lab = { ...before, link: 'live' };
  if (benches) {
    const kept = before.benches?.filter(({ name }) => !removed.includes(name)) ?? [];
    after.benches = latestOf([...kept, ...benches], 'name').sort((a, b) =>
      NATURAL_ORDER.compare(a.name, b.name),
    );
  }
  if (calls)
    after.calls = latestOf([...(before.calls ?? []), ...calls], 'id')
      .filter(({ outcome }) => outcome === 'pending' || query.get('outcome') !== 'pending')
      .sort((a, b) => (a.id < b.id ? 1 : -1))
      .slice(0, CALLS_SHOWN);
  for (const [device, state] of Object.entries(states ?? {}))
    after.states = { ...after.states, [`${watched}/${device}`]: state };
  if (forget.length + lastCalls.length > 0)
    after.lastCalls = Object.fromEntries([
      ...Object.entries(before.lastCalls).filter(([, { device }]) => !forget.includes(device)),
      ...lastCalls.map((call) => [`${watched}/${call.device} ${call.tool}`, call] as const),
    ]);
  return after;
}

function latestOf<Item>(items: Item[], key: keyof Item): Item[] {
  return [...new Map(items.map((item) => [item[key], item])).values()];
}
