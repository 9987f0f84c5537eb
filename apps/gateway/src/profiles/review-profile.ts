import { hash } from 'node:crypto';
import { LRUCache } from 'lru-cache';
import { DRAFT_LIMITS } from '#contracts/limits';
import { WorkerQueue } from '../worker-queue.js';
import type { Reviewed, ReviewRequest } from './review.js';

const queue = new WorkerQueue<ReviewRequest, Reviewed>(new URL('review-worker.js', import.meta.url), {
  tooMany: 'Too many profiles are being read at once.',
  failure: (cause) => `The profile cannot be used: ${cause}`,
  timeoutMs: DRAFT_LIMITS.readingMs,
});

/** An open review page asks again at each change in the lab. */
const recent = new LRUCache<string, Reviewed, ReviewRequest>({
  max: 8,
  ignoreFetchAbort: true,
  fetchMethod: (_, __, { context }) => queue.run(context),
});

/** Reads a profile as an edge would. Throws `invalid_arguments`, with line and cause, for one that is of no use. */
export function reviewProfile(request: ReviewRequest): Promise<Reviewed> {
  return recent.forceFetch(hash('sha256', JSON.stringify(request)), { context: request });
}
