import { setTimeout as sleep } from 'node:timers/promises';
import type { Cluster } from '../support/cluster.ts';
import type { Dice } from './faults.ts';

const HOLD_MINUTES = 0.045;
const MARKS_PER_TURN = 5;
const BETWEEN_MARKS_MS = 120;
const MARKS_PER_CLIENT = 1_000_000;
/** When a call must have its answer, or else have become a job. */
export const DEADLINE_MS = 45_000;

export interface MadeCall {
  /** Written to the board, and used once. */
  mark: number;
  user: string;
  turnBeganAt: number;
  madeAt: number;
  endedAt: number;
  /** `ok`, an error's code, `broken` if the connection broke, or `late`. */
  outcome: string;
}

export const clientOf = (mark: number): number => Math.floor(mark / MARKS_PER_CLIENT);

/** Users who queue for a bench, write numbers to it without waiting for each answer, and release it. */
export class Clients {
  readonly calls: MadeCall[] = [];
  private readonly running: Promise<void>[] = [];
  private isOver = false;
  private readonly cluster: Cluster;
  private readonly dice: Dice;

  constructor(cluster: Cluster, dice: Dice) {
    this.cluster = cluster;
    this.dice = dice;
  }

  async add(bench: string): Promise<void> {
    const number = this.running.length + 1;
    const user = `client-${number}`;
    const token = await this.cluster.lab.service(user);
    this.running.push(this.work(user, token, bench, number * MARKS_PER_CLIENT));
  }

  async stop(): Promise<void> {
    this.isOver = true;
    await Promise.all(this.running);
  }

  private async work(user: string, token: string, bench: string, mark: number): Promise<void> {
    const send = (route: string, body: object): Promise<any> =>
      Promise.race([
        this.dice.pick(this.cluster.ready).rest(route, body, token),
        sleep(DEADLINE_MS, { error: { code: 'late' } }, { ref: false }),
      ]).catch(() => ({ error: { code: 'broken' } }));
    while (!this.isOver) {
      const { id, state, error } = await send('POST /reservations', {
        bench,
        minutes: HOLD_MINUTES,
        wait_seconds: 2,
      });
      if (error) await sleep(200);
      if (state !== 'active') continue;
      const turnBeganAt = performance.now();
      // A client whose last hold ran out in a fault is told so once, by its next call.
      await send('POST /tools/probe__echo', { bench });
      const answered = [];
      for (let sent = 0; sent < MARKS_PER_TURN; sent++, await sleep(BETWEEN_MARKS_MS)) {
        const call = { mark: ++mark, user, turnBeganAt, madeAt: performance.now() };
        answered.push(
          send('POST /tools/probe__mark', { bench, n: call.mark }).then((answer) =>
            this.calls.push({ ...call, endedAt: performance.now(), outcome: answer.error?.code ?? 'ok' }),
          ),
        );
      }
      await Promise.all(answered);
      await send('POST /reservations/release', { id });
    }
  }
}
