/** Runs tasks one at a time, in the order posted. A task that awaits a task it posted waits for ever. */
export class WorkQueue {
  private last: Promise<unknown> = Promise.resolve();

  /** Settles as the task does. A failed task does not stop those behind it. */
  post<T>(task: () => T | Promise<T>): Promise<T> {
    const outcome = this.last.then(task);
    this.last = outcome.then(forget, forget);
    return outcome;
  }
}

function forget(): undefined {
  return undefined;
}
