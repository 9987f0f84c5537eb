import { Injectable } from '@nestjs/common';
import { EventBus, type Events } from '../events/event-bus.js';
import { Mirror } from '../storage/mirror.js';
import { Peers } from './peers.js';

type Shared = { list: Events['listChanged'][0]; about?: string } | { news: Events['news'] };

/** Has every replica show a change before its caller hears that it is made, and passes on what only one of them notices. */
@Injectable()
export class SharedNews {
  constructor(peers: Peers, mirror: Mirror, events: EventBus) {
    const changes = peers.topic<null, undefined>('changed', () => mirror.catchUp().then(() => undefined));
    mirror.afterChange = () => changes.askAll(null);

    let isRepeating = false;
    const shared = peers.topic<Shared, undefined>('news', (body) => {
      isRepeating = true;
      try {
        if ('list' in body) events.emit('listChanged', body.list, body.about);
        else events.emit('news', ...body.news);
      } finally {
        isRepeating = false;
      }
    });
    events.on('listChanged', (list, about) => isRepeating || shared.tell({ list, about }));
    // Each replica sees for itself that a hold is ending or a bench is offline.
    events.on(
      'news',
      (news) =>
        isRepeating || news.event === 'ending' || news.event === 'offline' || shared.tell({ news: [news] }),
    );
  }
}
