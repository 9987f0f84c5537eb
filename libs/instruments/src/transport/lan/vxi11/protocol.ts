export const PORTMAPPER = { number: 100_000, version: 2, port: 111, getPort: 3, tcp: 6 } as const;
export const CORE = { number: 0x0607af, version: 1 } as const;

export const PROCEDURE = { createLink: 10, write: 11, read: 12, clear: 15, destroyLink: 23 } as const;
export const FLAG = { end: 8, stopAtCharacter: 128 } as const;
export const REASON = { count: 1, character: 2, end: 4 } as const;

export const DEVICE_ERROR = {
  none: 0,
  'syntax error': 1,
  'device not accessible': 3,
  'invalid link': 4,
  'parameter error': 5,
  'operation not supported': 8,
  'out of resources': 9,
  'locked by another client': 11,
  timeout: 15,
  'I/O error': 17,
  'invalid address': 21,
  aborted: 23,
} as const;
