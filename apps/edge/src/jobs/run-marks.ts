import type { EdgeState } from '../state/edge-state.js';

/** Which test runs are under way, on disk, so that the next start knows if a crash has cut one off. */
export class RunMarks {
  private readonly running = new Set<string>();

  constructor(private readonly state: Pick<EdgeState, 'get' | 'set'>) {}

  /** Forgets them once `makeSafe` has returned. */
  recover(makeSafe: (runId: string) => void): void {
    const [cutOff] = this.state.get('runs') ?? [];
    if (cutOff === undefined) return;
    makeSafe(cutOff);
    this.store();
  }

  set(id: string): void {
    this.running.add(id);
    this.store();
  }

  clear(id: string): void {
    this.running.delete(id);
    try {
      this.store();
    } catch {
      // On a full disk the run's verdict still counts. The next start makes the bench safe once more.
    }
  }

  private store(): void {
    this.state.set('runs', [...this.running]);
  }
}
