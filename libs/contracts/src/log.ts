import { destination, pino, type Logger } from 'pino';
import { BenchgateError } from './errors.js';

export type { Logger };

const LEVELS = [...Object.keys(pino.levels.values), 'silent'];

/** JSON lines on stderr; stdout belongs to a command's result. */
export function createLogger(name: string): Logger {
  const level = process.env.BENCHGATE_LOG_LEVEL?.toLowerCase() || 'info';
  if (!LEVELS.includes(level))
    throw new BenchgateError('invalid_config', `BENCHGATE_LOG_LEVEL: must be one of ${LEVELS.join(', ')}`);
  return pino(
    {
      name,
      level,
      base: {},
      timestamp: pino.stdTimeFunctions.isoTime,
    },
    destination({ fd: 2, sync: true }),
  );
}
