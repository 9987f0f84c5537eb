import { setTimeout as sleep } from 'node:timers/promises';
import { Injectable } from '@nestjs/common';
import { nameSchema } from '#contracts/names';
import { AuditHistory } from '../../audit/audit-history.js';
import type { HistoryEntry, HistoryFilter } from '../../audit/history-entry.js';
import { brief, LiveEntries } from '../../audit/live-entries.js';
import { Catalog } from '../../catalog/catalog.js';
import { EventBus } from '../../events/event-bus.js';
import type { Caller } from '../../identity/caller.js';
import { Credentials } from '../../identity/credentials.js';
import { Benches } from '../../links/benches.js';
import { DeviceStates } from '../../links/device-states.js';
import { narrowed } from '../../policy/history-access.js';
import { BenchView } from '../bench-view.js';
import { filterSchema } from '../history.js';
import { OpenStreams } from '../open-streams.js';
import { flagSchema, operation, Streamed, streamedSchema, type Feature } from '../operation.js';
import { CALLS_PER_EVENT, CallsFeed } from './calls-feed.js';
import { DevicesFeed } from './devices-feed.js';
import { LabFeed } from './lab-feed.js';
import { updateSchema, type Feed, type Update } from './update.js';

const EVERY_MS = 50;
const KEEP_ALIVE_MS = 5000;
const LAST_CALLS_AMONG = 500;

@Injectable()
export class LabEvents implements Feature {
  readonly operations = [
    operation({
      name: 'watch_lab',
      description:
        "Follow the benches as server-sent events, and optionally calls and one bench's devices. It shows only what you may see.",
      permission: 'user',
      route: 'GET /events',
      basic: true,
      input: filterSchema.omit({ since: true, until: true }).extend({
        calls: flagSchema.describe('Also the entries of the history that fit the filter.'),
        watch: nameSchema.optional().describe("Also this bench's devices."),
      }),
      output: streamedSchema,
      events: updateSchema,
      run: (caller, { calls, watch, ...filter }) => {
        const updates = this.updates(caller, calls ? narrowed(caller, filter) : undefined, watch);
        return new Streamed('text/event-stream', this.streams.whileAllowed(caller, updates), {
          'x-accel-buffering': 'no',
        });
      },
    }),
  ];

  constructor(
    private readonly events: EventBus,
    private readonly view: BenchView,
    private readonly entries: LiveEntries,
    private readonly history: AuditHistory,
    private readonly streams: OpenStreams,
    private readonly credentials: Credentials,
    private readonly benches: Benches,
    private readonly catalog: Catalog,
    private readonly states: DeviceStates,
  ) {}

  /** It yields often, mostly nothing, so that the caller's access is checked as often. */
  private async *updates(caller: Caller, filter?: HistoryFilter, watched?: string): AsyncGenerator<string> {
    using open = new DisposableStack();
    const feeds: Feed[] = [open.use(new LabFeed(this.events, this.view, caller, watched))];
    if (filter) feeds.push(await this.fed(new CallsFeed(filter), filter, CALLS_PER_EVENT, open));
    if (watched !== undefined) {
      const { benches, catalog, states } = this;
      const feed = new DevicesFeed({ benches, catalog, states }, watched, narrowed(caller, {}));
      feeds.push(await this.fed(feed, { bench: watched }, LAST_CALLS_AMONG, open));
    }
    for (let sentAt = 0; ; await sleep(EVERY_MS)) {
      const current = this.credentials.current(caller);
      const json = JSON.stringify(
        feeds.reduce<Update>((update, feed) => Object.assign(update, feed.next(current)), {}),
      );
      const isDue = json !== '{}' || performance.now() - sentAt > KEEP_ALIVE_MS;
      if (isDue) sentAt = performance.now();
      yield isDue ? `data: ${json}\n\n` : '';
    }
  }

  /** Gives a feed the latest entries, and then each new one, with no gap between. */
  private async fed(
    feed: CallsFeed | DevicesFeed,
    filter: HistoryFilter,
    count: number,
    open: DisposableStack,
  ): Promise<Feed> {
    let meanwhile: HistoryEntry[] | undefined = [];
    open.use(this.entries.listen((entry) => (meanwhile ? meanwhile.push(entry) : feed.take(entry))));
    const { entries } = await this.history.page(filter, count);
    for (const entry of [...entries.reverse().map(brief), ...meanwhile]) feed.take(entry);
    meanwhile = undefined;
    return feed;
  }
}
