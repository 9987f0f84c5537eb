export interface TransportOptions {
  /** Ends each message, and each reply on a bus that has no end signal of its own. */
  terminator: string;
  /** For connecting. */
  timeoutMs: number;
}

/** `timeout` leaves the transport open, and in need of `clear`. After `lost` it is closed. */
export class TransportError extends Error {
  constructor(
    readonly reason: 'timeout' | 'lost',
    message: string,
  ) {
    super(message);
  }
}

/** One open way to an instrument. Its user does one thing at a time, and every failure is a `TransportError`. */
export interface Transport {
  /** Resolves with the reason once it is closed, by either end, even while idle. */
  readonly closed: Promise<string>;

  /** Sends Latin-1 text and the terminator. What was received and not read is dropped first. */
  write(message: string, timeoutMs: number): Promise<void>;

  /**
   * One whole reply, without its terminator. A definite-length block ends where its own length says.
   * `timeoutMs` bounds a silence, so a long reply may take longer.
   */
  read(timeoutMs: number): Promise<Buffer>;

  /** Afterwards no reply to an earlier message can arrive. */
  clear(timeoutMs: number): Promise<void>;

  /** Whatever is under way rejects at once. */
  close(): void;
}
