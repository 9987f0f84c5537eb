import { EventEmitter } from 'node:events';
import { Injectable } from '@nestjs/common';

interface Events {
  /** Users, tokens or rules changed. Without `userIds`, anyone's access may differ. */
  accessChanged: [userIds?: ReadonlySet<string>];
  /** A bench was added, removed, quarantined or published other devices. */
  benchChanged: [benchId: string];
  benchLinkChanged: [benchId: string];
  signingKeysChanged: [];
}

/** How news travels from a module to those that import it. Listeners run at once, in order of subscription. */
@Injectable()
export class EventBus extends EventEmitter<Events> {
  constructor() {
    super();
    this.setMaxListeners(0);
  }
}
