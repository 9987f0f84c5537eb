import type { IMCP, ToolHandler } from '../app.js';
import type { WorkQueue } from '../work-queue.js';

/** `FrontPanelAPI.mcp`. The declared names are the upper bound, and the registered ones the truth. */
export class ToolRegistry implements IMCP {
  private readonly handlers = new Map<string, ToolHandler>();
  private readonly queues = new Set<WorkQueue>();
  private isReady = false;
  private publication?: Promise<void>;
  private published?: ReadonlySet<string>;

  constructor(
    private readonly declared: ReadonlySet<string>,
    private readonly publish: (names: string[]) => void,
  ) {}

  register<Args>(name: string, handler: ToolHandler<Args>): Promise<void> {
    if (!this.declared.has(name))
      return refuse('UndeclaredToolError', `"${name}" is not declared in mcp.json.`);
    if (this.handlers.has(name)) return refuse('DuplicateToolError', `"${name}" is already registered.`);
    if (typeof handler !== 'function')
      return refuse('TypeError', `The handler of "${name}" is not a function.`);
    this.handlers.set(name, handler as ToolHandler);
    return this.publishSoon();
  }

  unregister(name: string): Promise<void> {
    if (!this.handlers.delete(name)) return refuse('UnregisteredToolError', `"${name}" is not registered.`);
    return this.publishSoon();
  }

  useWorkQueue(queue: WorkQueue): void {
    // Apps in plain JavaScript can pass anything, and should hear of it before the edge stops.
    if (typeof (queue as Partial<WorkQueue> | undefined)?.post !== 'function')
      throw new TypeError('useWorkQueue needs a WorkQueue.');
    this.queues.add(queue);
  }

  ready(): Promise<void> {
    this.isReady = true;
    return this.publishSoon();
  }

  handlerOf(name: string): ToolHandler | undefined {
    return this.handlers.get(name);
  }

  async finishQueuedWork(): Promise<void> {
    await Promise.all([...this.queues].map((queue) => queue.post(() => undefined)));
  }

  /** Changes within one microtask are published together, and not at all if they cancel out. */
  private publishSoon(): Promise<void> {
    if (!this.isReady) return Promise.resolve();
    return (this.publication ??= Promise.resolve().then(() => {
      this.publication = undefined;
      const names = new Set(this.handlers.keys());
      if (this.published?.symmetricDifference(names).size === 0) return;
      this.published = names;
      this.publish([...names]);
    }));
  }
}

function refuse(name: string, message: string): Promise<never> {
  return Promise.reject(Object.assign(new Error(message), { name }));
}
