import { once } from 'node:events';
import { Worker } from 'node:worker_threads';
import { BenchgateError, messageOf } from '#contracts/errors';

const MOST_WAITING = 32;
const WORKER_MB = 1024;

interface Terms {
  tooMany: string;
  /** Words for the caller, whose input is what makes a worker fail. */
  failure: (cause: string) => string;
  timeoutMs?: number;
}

/** Runs work that would hold up every call, and a Stop, on a thread of its own: one request at a time. */
export class WorkerQueue<Request, Answer> {
  private last: Promise<unknown> = Promise.resolve();
  private waiting = 0;

  /** The module finds the request in `workerData`, and posts one message or throws. */
  constructor(
    private readonly module: URL,
    private readonly terms: Terms,
  ) {}

  async run(request: Request): Promise<Answer> {
    if (this.waiting >= MOST_WAITING)
      throw new BenchgateError('limit_exceeded', `${this.terms.tooMany} Try again shortly.`);
    this.waiting++;
    const answer = this.last.then(() => this.work(request));
    this.last = answer.catch(() => undefined).then(() => this.waiting--);
    return answer;
  }

  private async work(workerData: Request): Promise<Answer> {
    const { timeoutMs, failure } = this.terms;
    const signal = timeoutMs === undefined ? undefined : AbortSignal.timeout(timeoutMs);
    const worker = new Worker(this.module, {
      workerData,
      resourceLimits: { maxOldGenerationSizeMb: WORKER_MB },
    });
    try {
      return (await once(worker, 'message', { signal }))[0] as Answer;
    } catch (error) {
      const cause = signal?.aborted ? `it takes more than ${String(timeoutMs)} ms to read` : messageOf(error);
      throw new BenchgateError('invalid_arguments', failure(cause));
    } finally {
      void worker.on('error', () => undefined).terminate();
    }
  }
}
