import type { AuditEntry } from '../audit/audit-entry.js';
import type { CallResult } from '../jobs/call-result.js';
import { log } from '../log.js';
import { calls, callSeconds } from '../metrics.js';

/** Counts and logs a call's answer, and gives it back. */
export function observed({ intent, elapsedMs }: AuditEntry, result: CallResult): CallResult {
  const outcome = result.error ? result.error.code : result.becameJob ? 'job' : 'ok';
  const { id: callId, bench, tool, risk = 'unknown' } = intent;
  calls.inc({ outcome, risk });
  callSeconds.observe({ risk }, elapsedMs / 1000);
  log.debug({ callId, bench, tool, outcome, durationMs: elapsedMs }, 'A call was answered');
  return result;
}
