import { createLogger } from '#contracts/log';

export const log = createLogger('gateway');
