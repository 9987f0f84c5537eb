/** An instrument as its LAN interface sees it. */
export interface Responder {
  /**
   * Takes one message, without its terminator, and resolves with the reply without one, if there is any.
   * It rejects to have the connection cut.
   */
  respond(message: string): Promise<Buffer | undefined>;

  /** A device clear. */
  clear(): void;
}

export const PROTOCOLS = ['socket', 'vxi11', 'hislip'] as const;
export type Protocol = (typeof PROTOCOLS)[number];

export interface Served {
  /** Its VISA address. */
  address: string;
  port: number;
  /** Cuts every connection too. */
  close(): Promise<void>;
}
