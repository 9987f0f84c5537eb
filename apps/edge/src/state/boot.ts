import { readFileSync } from 'node:fs';
import { uptime } from 'node:os';

const SAME_WITHIN_MS = 5000;

/** Linux names each boot. Elsewhere there is only its time, by a clock that may be wrong. */
export type Boot = string | number;

export function thisBoot(): Boot {
  return process.platform === 'linux'
    ? readFileSync('/proc/sys/kernel/random/boot_id', 'utf8').trim()
    : Date.now() - uptime() * 1000;
}

export function isThisBoot(boot: Boot): boolean {
  return boot === thisBoot() || Math.abs(Number(boot) - Number(thisBoot())) < SAME_WITHIN_MS;
}
