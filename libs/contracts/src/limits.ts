const KiB = 1024;
const MiB = 1024 * KiB;

/** Limits that users can meet. docs/promises.md has them all. */
export const LIMITS = {
  requestBytes: 1 * MiB,
  nestingDepth: 64,
  resultBytes: 8 * MiB,
  configFileBytes: 1 * MiB,
  liveStateBytes: 128 * KiB,
  artifactBytes: 1024 * MiB,
  schemaBytes: 64 * KiB,
  devicesPerBench: 64,
  toolsPerDevice: 2000,
  queuedCallsPerDevice: 1000,
  queueWaitMs: 30_000,
  callTransitMs: 5_000,
  journalOutcomes: 1_000_000,
  recordedResultCharacters: 1000,
  batchMessages: 100,
  streamsPerToken: 2500,
  historyStreamsPerUser: 20,
  tokensPerUser: 1000,
  pendingConfirmationsPerUser: 100,
  reservations: 20_000,
  reservationsPerUser: 1000,
  benchesPerReservation: 32,
  guestsPerReservation: 50,
  bookingDays: 90,
  webhooks: 50,
  defaultToolTimeoutMs: 30_000,
  maxToolTimeoutMs: 60 * 60_000,
} as const;
