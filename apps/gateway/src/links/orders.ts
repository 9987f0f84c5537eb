import { isDeepStrictEqual } from 'node:util';
import { Order, type Hold, type HoldStatus } from '#contracts/link';
import type { Link } from './link.js';

/** What the gateway has asked of an edge on one link, and what the edge has answered. */
export class Orders {
  /** The hold that was ordered last. */
  hold?: Hold;
  status?: HoldStatus;
  private lastNumber = 0;

  constructor(private readonly link: Link) {
    link.on('status', (status) => (this.status = status));
  }

  /** The status, if the edge has taken every order. */
  get answer(): HoldStatus | undefined {
    return this.status?.order === this.lastNumber ? this.status : undefined;
  }

  /** Gives the order's number. */
  send(order: Partial<Order>): number {
    this.link.nextFrame().orders.push(Order.create({ ...order, number: ++this.lastNumber }));
    return this.lastNumber;
  }

  wantHold(hold: Hold): void {
    if (isDeepStrictEqual(hold, this.hold)) return;
    this.hold = hold;
    this.send({ hold });
  }
}
