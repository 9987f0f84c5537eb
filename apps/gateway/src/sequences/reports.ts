import type { ReportFormat, RunHead } from '#sequences/record';
import { WorkerQueue } from '../worker-queue.js';

export interface ReportRequest {
  head: RunHead;
  /** JSON lines. */
  steps: string;
  format: ReportFormat;
}

export const reports = new WorkerQueue<ReportRequest, Uint8Array>(
  new URL('report-worker.js', import.meta.url),
  {
    tooMany: 'Too many reports are being made at once.',
    failure: (cause) => `The report cannot be made: ${cause}.`,
  },
);
