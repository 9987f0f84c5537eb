export const RUN_SEQUENCE = 'run_sequence';

/** The arguments of the call that has an edge run a test sequence. */
export interface SequenceRun {
  yaml: string;
  /** JSON: the devices and calls as they were approved. The edge runs it with no others. */
  basis: string;
  timeoutMs: number;
  rate?: number;
}

/** What a run's progress message holds, as JSON. */
export interface RunProgress {
  step: number;
  name: string;
  /** Present while it waits for the operator. */
  prompt?: { message: string; judges: boolean };
}
