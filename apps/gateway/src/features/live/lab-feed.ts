import type { EventBus } from '../../events/event-bus.js';
import { hasAdminScope, type Caller } from '../../identity/caller.js';
import { benchSchema, type BenchView } from '../bench-view.js';
import type { Feed, Update } from './update.js';

const ALL_AT_MOST_EVERY_MS = 1000;

type List = NonNullable<Update['changed']>[number];

/** The benches that the caller sees, and which of their lists have changed. */
export class LabFeed implements Feed, Disposable {
  private readonly subscriptions = new DisposableStack();
  private readonly sent = new Map<string, { name: string; json: string }>();
  private readonly touched = new Set<string>();
  private readonly changed = new Set<List>();
  /** When to look at every bench, and not only at those that have news. */
  private allDueAt = 0;
  private isFirst = true;

  constructor(
    events: EventBus,
    private readonly view: BenchView,
    caller: Caller,
    watched?: string,
  ) {
    const { user } = caller;
    const touch = (id: string): unknown => this.touched.add(id);
    this.subscriptions.use(
      events.subscribe(
        'benchChanged',
        (id) => view.visibleTo(caller, [id])[0]?.name === watched && watched && this.changed.add('access'),
      ),
    );
    for (const event of ['benchChanged', 'benchLinkChanged', 'edgeStatusChanged'] as const)
      this.subscriptions.use(events.subscribe(event, touch));
    this.subscriptions.use(
      events.subscribe('reservationsChanged', (ids) => {
        ids.forEach(touch);
        this.changed.add('reservations');
        // A change in the queue names no bench.
        this.allDueAt = Math.min(this.allDueAt, performance.now() + ALL_AT_MOST_EVERY_MS);
      }),
    );
    this.subscriptions.use(
      events.subscribe('accessChanged', (ids) => {
        if (ids?.has(user.id) === false && !hasAdminScope(caller)) return;
        this.changed.add('access');
        this.allDueAt = 0;
      }),
    );
    this.subscriptions.use(
      events.subscribe('listChanged', (list, about) => {
        const isOwn = {
          profiles: true,
          runs: true,
          sequences: true,
          scripts: true,
          jobs: about === watched,
          confirmations: about === user.name || hasAdminScope(caller),
        };
        if (isOwn[list]) this.changed.add(list);
      }),
    );
  }

  next(caller: Caller): Update {
    const isAll = performance.now() >= this.allDueAt;
    const update: Update = isAll || this.touched.size > 0 ? this.benchNews(caller, isAll) : {};
    if (this.changed.size > 0) update.changed = [...this.changed];
    this.changed.clear();
    return update;
  }

  [Symbol.dispose](): void {
    this.subscriptions.dispose();
  }

  private benchNews(caller: Caller, isAll: boolean): Update {
    const ids = isAll ? undefined : [...this.touched];
    const visible = new Map(this.view.visibleTo(caller, ids).map((bench) => [bench.id, bench]));
    const removed = (ids ?? [...this.sent.keys()]).flatMap((id) => {
      const name = visible.has(id) ? undefined : this.sent.get(id)?.name;
      if (name !== undefined) this.sent.delete(id);
      return name ?? [];
    });
    const benches = [...visible].flatMap(([id, bench]) => {
      const shown = benchSchema.parse(this.view.describe(caller, bench));
      const json = JSON.stringify(shown);
      if (this.sent.get(id)?.json === json) return [];
      this.sent.set(id, { name: bench.name, json });
      return shown;
    });
    const isNews = this.isFirst || benches.length + removed.length > 0;
    if (isAll) this.allDueAt = Infinity;
    this.isFirst = false;
    this.touched.clear();
    return isNews ? { benches, removed } : {};
  }
}
