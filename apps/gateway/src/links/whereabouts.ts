import { Injectable, type OnModuleDestroy } from '@nestjs/common';
import type { HoldStatus } from '#contracts/link';
import { EventBus } from '../events/event-bus.js';
import { Peers, RELINKS_WITHIN_MS, type Topic } from '../replicas/peers.js';
import { Benches, type Bench } from './benches.js';
import { assertInService, Links, PROBE_MS, TWO_EDGES, type Presence } from './links.js';

const SHARE_EVERY_MS = 100;

/** A bench's link as any replica knows it. */
export interface LinkView {
  since: number;
  instanceId: string;
  version: string;
  /** Its catalogue is stored. */
  published: boolean;
  /** It is being handed over to another replica. */
  leaving: boolean;
  idle: boolean;
  status?: HoldStatus;
  /** The edge has taken every order. */
  isAnswered: boolean;
  /** It has been told who should hold the bench. */
  isBriefed: boolean;
}

export type AtLink<Body, Answer = undefined> = (benchId: string, body: Body) => Promise<Answer>;

type RemoteView = LinkView & { replica: string };

/** Where each bench is linked, here or to another replica, and how it stands. */
@Injectable()
export class Whereabouts implements OnModuleDestroy {
  /** By bench, then by replica. Only for a moment does a bench have two. */
  private readonly remote = new Map<string, Map<string, RemoteView>>();
  private readonly lostAt = new Map<string, number>();
  private readonly shared = new Map<string, { json: string; idle: boolean }>();
  private readonly unshared = new Set<string>();
  private readonly topic: Topic<[benchId: string, view: LinkView | null][], void>;
  private readonly timer = setInterval(() => this.shareIdleness(), SHARE_EVERY_MS).unref();

  constructor(
    private readonly links: Links,
    private readonly peers: Peers,
    private readonly benches: Benches,
    private readonly events: EventBus,
  ) {
    this.topic = peers.topic('links', (views, from) => {
      for (const [benchId, view] of views) this.learn(benchId, from, view);
    });
    peers.on('met', (to) =>
      this.topic.tell(
        links
          .all()
          .map(([id, presence]): [string, LinkView] => [id, viewOf(presence)])
          .toArray(),
        { to },
      ),
    );
    peers.on('left', (replica) => {
      for (const [benchId, views] of this.remote) if (views.has(replica)) this.learn(benchId, replica, null);
    });
    events.on('edgeReported', (id) => this.shareSoon(id));
    events.on('benchLinkChanged', (id) => {
      this.lostAt.set(id, performance.now());
      this.shareSoon(id);
    });
  }

  /** Of the newest link. */
  view(benchId: string): (LinkView & { replica?: string }) | undefined {
    const presence = this.links.anyPresence(benchId);
    let newest: (LinkView & { replica?: string }) | undefined = presence && viewOf(presence);
    for (const view of this.remote.get(benchId)?.values() ?? [])
      if (view.since > (newest?.since ?? 0)) newest = view;
    return newest;
  }

  online({ id }: Bench): LinkView | undefined {
    const view = this.view(id);
    return view?.published ? view : undefined;
  }

  assertOnline(bench: Bench): void {
    assertInService(bench, this.online(bench));
  }

  /** `here`, another replica's id, `moving` if it is worth waiting for, or nothing. */
  placeOf(benchId: string): string | undefined {
    const view = this.view(benchId);
    if (!view)
      return this.peers.haveJustChanged ||
        performance.now() - (this.lostAt.get(benchId) ?? -Infinity) < RELINKS_WITHIN_MS
        ? 'moving'
        : undefined;
    if (!view.published || view.leaving || this.hasTwoEdges(benchId)) return 'moving';
    return view.replica === undefined ? 'here' : this.peers.reaches(view.replica) ? view.replica : 'moving';
  }

  /** Something that only the replica with the link can do. `act` runs there, or here if none has it. */
  atLink<Body, Answer>(
    name: string,
    act: (benchId: string, body: Body) => Answer | Promise<Answer>,
  ): AtLink<Body, Answer> {
    const topic = this.peers.topic<[string, Body], Answer>(name, ([benchId, body]) => act(benchId, body));
    return async (benchId, body) => {
      const replica = this.view(benchId)?.replica;
      return replica === undefined ? act(benchId, body) : topic.ask(replica, [benchId, body]);
    };
  }

  onModuleDestroy(): void {
    clearInterval(this.timer);
  }

  private learn(benchId: string, replica: string, view: LinkView | null): void {
    const views = this.remote.get(benchId) ?? new Map<string, RemoteView>();
    const before = views.get(replica);
    if (view) views.set(replica, { ...view, replica });
    else views.delete(replica);
    if (views.size > 0) this.remote.set(benchId, views);
    else this.remote.delete(benchId);
    if (view && view.since !== before?.since) void this.settleRivalry(benchId);
    const isOtherLink =
      view?.since !== before?.since ||
      view?.published !== before?.published ||
      view?.leaving !== before?.leaving;
    this.events.emit(isOtherLink ? 'benchLinkChanged' : 'edgeStatusChanged', benchId);
  }

  hasTwoEdges(benchId: string): boolean {
    const views = this.remote.get(benchId);
    if (!views) return false;
    const own = this.links.anyPresence(benchId)?.hello.instanceId;
    return new Set([...views.values().map(({ instanceId }) => instanceId), ...(own ? [own] : [])]).size > 1;
  }

  /** A link that no longer answers gives way. If it answers twice while the other stays, two edges are alive (P8). */
  private async settleRivalry(benchId: string): Promise<void> {
    const link = this.links.anyPresence(benchId)?.link;
    if (!link) return;
    if (!(await link.probe(PROBE_MS))) return link.close('a newer link replaced this one');
    await this.events.until(() => !this.hasTwoEdges(benchId), 2 * PROBE_MS);
    const bench = this.benches.withId(benchId);
    if (!bench || !this.hasTwoEdges(benchId) || !(await link.probe(PROBE_MS))) return;
    await this.benches.quarantine(bench, TWO_EDGES).catch(() => undefined);
    // As one gateway does, they keep the first link.
    if (this.hasTwoEdges(benchId) && this.view(benchId)?.replica === undefined) link.close(TWO_EDGES);
  }

  private shareIdleness(): void {
    if (!this.peers.areThere) return;
    for (const [id, { link }] of this.links.all())
      if (link.idle !== this.shared.get(id)?.idle) this.shareSoon(id);
  }

  private shareSoon(benchId: string): void {
    if (this.unshared.size === 0) setImmediate(() => this.share());
    this.unshared.add(benchId);
  }

  private share(): void {
    const news: [string, LinkView | null][] = [];
    for (const id of this.unshared) {
      const presence = this.links.anyPresence(id);
      const view = presence && viewOf(presence);
      const json = JSON.stringify(view);
      if (json === this.shared.get(id)?.json) continue;
      if (view) this.shared.set(id, { json, idle: view.idle });
      else this.shared.delete(id);
      news.push([id, view ?? null]);
    }
    this.unshared.clear();
    if (news.length > 0) this.topic.tell(news);
  }
}

function viewOf({ since, hello, published, leaving, link, orders }: Presence): LinkView {
  const { instanceId, version } = hello;
  const { status, answer, hold } = orders;
  return {
    since: since.getTime(),
    instanceId,
    version,
    published,
    leaving,
    idle: link.idle,
    status,
    isAnswered: answer !== undefined,
    isBriefed: hold !== undefined,
  };
}
