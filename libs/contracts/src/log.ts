import { destination, pino, type Logger } from 'pino';

export type { Logger };

/** JSON lines on stderr; stdout belongs to a command's result. */
export function createLogger(name: string): Logger {
  return pino(
    {
      name,
      level: process.env.BENCHGATE_LOG_LEVEL ?? 'info',
      base: {},
      timestamp: pino.stdTimeFunctions.isoTime,
    },
    destination({ fd: 2, sync: true }),
  );
}
