import { EventEmitter } from 'node:events';
import { Injectable } from '@nestjs/common';
import type { Outcome } from '#contracts/link';
import { within } from '#contracts/within';

export const NEWS_EVENTS = ['granted', 'ending', 'offline', 'quarantined'] as const;

/** Something that people want to hear of. */
export interface News {
  /** The same wherever, and however often, this one thing is noticed. */
  key: string;
  event: (typeof NEWS_EVENTS)[number];
  benches: string[];
  user?: string;
  reservation?: string;
  text: string;
}

export interface Events {
  /** Users, tokens or rules changed. Without `userIds`, anyone's access may differ. */
  accessChanged: [userIds?: ReadonlySet<string>];
  /** A bench was added, removed, quarantined or published other devices. */
  benchChanged: [benchId: string];
  /** An edge has proved its key on a new link. */
  benchLinked: [benchId: string];
  benchLinkChanged: [benchId: string];
  /** An edge has sent its status, as it does with every ping. */
  edgeReported: [benchId: string];
  edgeStatusChanged: [benchId: string];
  reservationsChanged: [benchIds: ReadonlySet<string>];
  /** Follows each event that may change who can have a bench. */
  labChanged: [];
  /** For those who show such a list. `about` is the user of a confirmation, or the bench of a job. */
  listChanged: [
    list: 'confirmations' | 'jobs' | 'profiles' | 'runs' | 'scripts' | 'sequences',
    about?: string,
  ];
  approvedProfilesChanged: [];
  news: [News];
  signingKeysChanged: [];
  /** A bench has reported on a call whose caller had stopped waiting. */
  lateOutcome: [bench: string, outcome: Outcome];
  /** The gateway is about to stop, so open streams should end. */
  stopping: [];
}

const LAB_CHANGES = [
  'accessChanged',
  'benchChanged',
  'benchLinkChanged',
  'edgeStatusChanged',
  'reservationsChanged',
] as const;

/** How news travels from a module to those that import it. Listeners run at once, in order of subscription. */
@Injectable()
export class EventBus extends EventEmitter<Events> {
  private readonly waiting = new Set<() => void>();
  private stopping = false;

  constructor() {
    super();
    this.setMaxListeners(0);
    for (const event of LAB_CHANGES) this.on(event, () => this.emit('labChanged'));
    // Later, so that every listener has seen the change before anything is checked.
    const recheck = (): void => queueMicrotask(() => this.waiting.forEach((check) => check()));
    this.on('labChanged', recheck).on('stopping', () => {
      this.stopping = true;
      recheck();
    });
  }

  subscribe<Name extends keyof Events>(name: Name, listener: (...news: Events[Name]) => unknown): Disposable {
    this.on(name, listener as never);
    return { [Symbol.dispose]: () => void this.off(name, listener as never) };
  }

  /** Resolves when a change in the lab makes `isDone` true, the time is up, or with `orStopping` the gateway stops. */
  async until(isDone: () => boolean, waitMs: number, { orStopping } = { orStopping: false }): Promise<void> {
    if (isDone() || waitMs <= 0) return;
    const { promise, resolve } = Promise.withResolvers<undefined>();
    const check = (): void => {
      if (isDone() || (orStopping && this.stopping)) resolve(undefined);
    };
    this.waiting.add(check);
    check();
    await within(waitMs, promise, () => undefined);
    this.waiting.delete(check);
  }
}
