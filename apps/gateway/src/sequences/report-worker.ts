// Runs on a thread of its own: setting thousands of steps would hold up every call, and a Stop.
import { parentPort, workerData } from 'node:worker_threads';
import { renderReport } from '#sequences/report/render-report';
import { stepsIn } from '#sequences/record';
import type { ReportRequest } from './reports.js';

const { head, steps, format } = workerData as ReportRequest;
parentPort?.postMessage(await renderReport({ ...head, steps: stepsIn(steps) }, format));
