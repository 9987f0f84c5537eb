const KiB = 1024;
const MiB = 1024 * KiB;

/** Limits that users can meet. docs/promises.md has them all. */
export const LIMITS = {
  requestBytes: 1 * MiB,
  nestingDepth: 64,
  resultBytes: 8 * MiB,
  configFileBytes: 1 * MiB,
  yamlExpandedCharacters: 4 * MiB,
  yamlMergedKeys: 100_000,
  instrumentTextCharacters: 64 * KiB,
  pageBytes: 4 * MiB,
  liveStateBytes: 128 * KiB,
  artifactBytes: 1024 * MiB,
  artifactsPerCall: 1000,
  instrumentReplyBytes: 256 * MiB,
  unsentArtifactBytes: 4096 * MiB,
  mcpResultCharacters: 30_000,
  mcpDescriptionCharacters: 1000,
  resourceBytes: 4 * MiB,
  schemaBytes: 64 * KiB,
  devicesPerBench: 64,
  toolsPerDevice: 2000,
  queuedCallsPerDevice: 1000,
  queueWaitMs: 30_000,
  jobsPerBench: 64,
  jobWithoutLinkMs: 30_000,
  maxJobMs: 24 * 60 * 60_000,
  callTransitMs: 5_000,
  journalOutcomes: 1_000_000,
  recordedResultCharacters: 1000,
  recordedWireCharacters: 10_000,
  batchMessages: 100,
  streamsPerToken: 2500,
  streamsPerUser: 20,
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
  journalCharacters: 256 * MiB,
} as const;

export const SCRIPT_LIMITS = {
  sourceCharacters: 256 * KiB,
  memoryMb: 256,
  calls: 100_000,
  openCallsAndSleeps: 1000,
  argumentBytesPerSecond: 4 * MiB,
  logCharacters: 16 * MiB,
  keptLogCharacters: 10_000,
  recordBytes: 256 * MiB,
  runsPerBench: 4,
  savedVersions: 100_000,
} as const;

export const DRAFT_LIMITS = {
  characters: 256 * KiB,
  keyCharacters: 100,
  readingMs: 10_000,
  pendingPerUser: 20,
  pending: 200,
  approved: 200,
  /** Rejected, replaced and withdrawn ones. */
  closedKept: 200,
} as const;

export const SEQUENCE_LIMITS = {
  steps: 50_000,
  expandedCharacters: 16 * MiB,
  versions: 100_000,
  comparedRuns: 200,
  comparedSteps: 500_000,
  /** Distinct regular expressions in one file, and their characters and compiled instructions in all. */
  patterns: 100,
  patternCharacters: 2000,
  patternInstructions: 50_000,
  unattendedCleanupMs: 30_000,
} as const;
