import { fitsFilter, type HistoryEntry, type HistoryFilter } from '../../audit/history-entry.js';
import type { Catalog } from '../../catalog/catalog.js';
import type { Caller } from '../../identity/caller.js';
import type { Benches } from '../../links/benches.js';
import type { DeviceStates } from '../../links/device-states.js';
import type { Feed, LastCall, Update } from './update.js';

/** Each of these may have left the device changed. */
const MAY_HAVE_RUN = ['ok', 'device_error', 'interrupted', 'outcome_unknown', 'timeout', 'internal_error'];

/** What the devices of one bench show, and what each of their tools was last called with. */
export class DevicesFeed implements Feed {
  private readonly sentStates = new Map<string, string>();
  private readonly unsent = new Map<string, LastCall & { wrote: boolean }>();
  private readonly forgotten = new Set<string>();

  constructor(
    private readonly parts: { benches: Benches; catalog: Catalog; states: DeviceStates },
    private readonly bench: string,
    /** The entries that the caller may see. */
    private readonly own: HistoryFilter,
  ) {}

  take(entry: HistoryEntry): void {
    const { id, at, user, bench, device, tool, risk, arguments: args, outcome, detail, via, parent } = entry;
    if (bench !== this.bench || device === null || !MAY_HAVE_RUN.includes(outcome)) return;
    // A safe state is no secret from those who see the device.
    if (fitsFilter(entry, this.own) || (via === 'edge' && parent === null)) {
      this.unsent.set(`${device} ${tool}`, {
        id,
        at,
        user,
        device,
        tool,
        arguments: args,
        outcome,
        detail,
        wrote: risk !== 'read-only',
      });
    } else if (risk !== 'read-only') {
      this.forgotten.add(device);
      for (const [key, call] of this.unsent) if (call.device === device) this.unsent.delete(key);
    }
  }

  next(caller: Caller): Update {
    const { benches, catalog, states } = this.parts;
    const bench = benches.find(this.bench);
    const devices = bench
      ? catalog.devicesOn(bench).filter((placed) => catalog.isVisible(caller, placed))
      : [];
    const live = bench && states.latest(bench.id);
    const update: Update = {};
    for (const placed of devices) {
      const { name } = placed.device;
      const state = (catalog.mayWatch(caller, placed) ? live?.get(name) : undefined) ?? '{}';
      if (state !== (this.sentStates.get(name) ?? '{}'))
        (update.states ??= {})[name] = JSON.parse(state) as unknown;
      this.sentStates.set(name, state);
      // A part of a sequence or a ramp is no tool of its own, and may have changed anything.
      for (const [key, call] of this.unsent)
        if (call.device === name && call.wrote && !placed.targets.has(call.tool)) {
          this.forgotten.add(name);
          this.unsent.delete(key);
        }
      if (this.forgotten.has(name)) (update.forget ??= []).push(name);
      if (this.unsent.size === 0) continue;
      const calls = catalog
        .allowedTargets(caller, placed)
        .flatMap((target) => [this.unsent.get(`${name} ${target.name}`)]);
      (update.lastCalls ??= []).push(...calls.filter((call) => call !== undefined));
    }
    this.unsent.clear();
    this.forgotten.clear();
    return update;
  }
}
