export type Fault = {
  /** How many messages it strikes; 1 by default. A message that it cannot affect does not count. */
  count?: number;
  /** Only messages that contain this text, in any case. */
  matching?: string;
} & (
  | {
      /**
       * `timeout`, `garble` and `empty` change a reply, and `disconnect` cuts the connection, each after the
       * message was carried out. `error` refuses a write. `overload` makes readings 9.9E37. `trip` switches the
       * outputs off, at once unless it waits for a matching message.
       */
      kind: 'timeout' | 'disconnect' | 'garble' | 'empty' | 'error' | 'overload' | 'trip';
    }
  | { kind: 'latency'; ms: number }
);

/** What a client sends by itself around a person's command. */
const HOUSEKEEPING = /^(:?SYST(EM)?:ERR|\*(IDN|OPC|ESR|STB|CLS))[^;]*$/i;

/** The faults that wait for a message to strike. */
export class Faults {
  private waiting: { fault: Fault; left: number; sparesHousekeeping: boolean }[] = [];

  add(fault: Fault, { sparesHousekeeping = false } = {}): void {
    this.waiting.push({ fault, left: fault.count ?? 1, sparesHousekeeping });
  }

  removeAll(): void {
    this.waiting = [];
  }

  /** Uses up one strike of a fault of this kind, if one applies to the message. */
  take(kind: Fault['kind'], message: string): Fault | undefined {
    this.waiting = this.waiting.filter(({ left }) => left > 0);
    const entry = this.waiting.find(({ fault, sparesHousekeeping }) => {
      if (fault.kind !== kind) return false;
      if (fault.matching) return message.toUpperCase().includes(fault.matching.toUpperCase());
      return !(sparesHousekeeping && HOUSEKEEPING.test(message));
    });
    if (entry) entry.left--;
    return entry?.fault;
  }
}
