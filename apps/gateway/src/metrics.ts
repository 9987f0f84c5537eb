import { Counter, Histogram, Registry } from '@prometheus-io/client';

/** What is counted as it happens. Like the log, it belongs to the process. */
export const counted = new Registry();

const registers = [counted];

export const calls = new Counter({
  name: 'benchgate_calls_total',
  help: "Calls to benches' tools, by what their callers were told.",
  labelNames: ['outcome', 'risk'],
  registers,
});

export const callSeconds = new Histogram({
  name: 'benchgate_call_duration_seconds',
  help: 'From the arrival of a call to its answer.',
  labelNames: ['risk'],
  buckets: [0.001, 0.0025, 0.005, 0.01, 0.025, 0.1, 0.25, 1, 2.5, 10, 60],
  registers,
});

export const auditCommitSeconds = new Histogram({
  name: 'benchgate_audit_commit_duration_seconds',
  help: 'How long the database takes to commit a batch of the audit history.',
  buckets: [0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.1, 0.25, 1, 10],
  registers,
});

export const rateRefusals = new Counter({
  name: 'benchgate_rate_refusals_total',
  help: "Requests refused for passing a token's rate limit.",
  registers,
});
