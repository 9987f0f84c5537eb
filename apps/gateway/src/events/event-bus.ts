import { EventEmitter } from 'node:events';
import { Injectable } from '@nestjs/common';
import type { Outcome } from '#contracts/link';

interface Events {
  /** Users, tokens or rules changed. Without `userIds`, anyone's access may differ. */
  accessChanged: [userIds?: ReadonlySet<string>];
  /** A bench was added, removed, quarantined or published other devices. */
  benchChanged: [benchId: string];
  /** An edge has proved its key on a new link. */
  benchLinked: [benchId: string];
  benchLinkChanged: [benchId: string];
  signingKeysChanged: [];
  /** A bench has reported on a call whose caller had stopped waiting. */
  lateOutcome: [bench: string, outcome: Outcome];
  /** The gateway is about to stop, so open streams should end. */
  stopping: [];
}

/** How news travels from a module to those that import it. Listeners run at once, in order of subscription. */
@Injectable()
export class EventBus extends EventEmitter<Events> {
  constructor() {
    super();
    this.setMaxListeners(0);
  }
}
