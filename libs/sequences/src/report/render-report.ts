import type { ReportFormat, RunRecord } from '../record.js';

/** Each is loaded when it is asked for, so that a CSV does not wait for the PDF library. */
const RENDERERS: Record<ReportFormat, (run: RunRecord) => string | Promise<string | Uint8Array>> = {
  html: async (run) => (await import('./html.js')).htmlReport(run),
  pdf: async (run) => (await import('./pdf/pdf.js')).pdfReport(run),
  junit: async (run) => (await import('./junit.js')).junitReport(run),
  csv: async (run) => (await import('./csv.js')).csvReport(run),
  json: (run) => `${JSON.stringify(run, null, 2)}\n`,
};

/** The bytes have their buffer to themselves, so a worker thread can transfer it. */
export async function renderReport(run: RunRecord, format: ReportFormat): Promise<Uint8Array> {
  const report = await RENDERERS[format](run);
  return typeof report === 'string' ? new TextEncoder().encode(report) : report;
}
