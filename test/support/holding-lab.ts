import { afterEach, beforeAll } from 'vitest';
import { fileScratch } from './file-scratch.ts';
import { Lab, PROBE, safeMark, type LabOptions, type TestBench } from './lab.ts';

export const SAFE = 900;
export const SAFE_PROBE = { ...PROBE, safeState: [safeMark(SAFE)] };

export const inMs = (milliseconds: number) => new Date(Date.now() + milliseconds).toISOString();

/** A lab for one test file. Each test gets users of its own, and leaves no reservation behind. */
export function holdingLab(
  options: LabOptions,
  benches: Record<string, [devices: object[], extra?: object]>,
) {
  const scratch = fileScratch();
  let users = 0;
  const context = {
    lab: undefined as unknown as Lab,
    benches: {} as Record<string, TestBench>,
    async user(scope = {}, role = 'engineer'): Promise<{ name: string; token: string }> {
      const name = `user-${++users}`;
      return { name, token: await context.lab.service(name, scope, role) };
    },
    /** The marks made on a bench from now on. */
    watch(bench: string): () => number[] {
      const before = context.benches[bench].marks().length;
      return () => context.benches[bench].marks().slice(before);
    },
  };
  beforeAll(async () => {
    context.lab = await Lab.start(scratch, options);
    for (const [name, [devices, extra]] of Object.entries(benches))
      context.benches[name] = await context.lab.addBench(name, devices, extra);
  });
  afterEach(async () => {
    const { reservations } = await context.lab.rest('GET /reservations?limit=1000');
    for (const { id } of reservations.toReversed())
      await context.lab.rest('POST /reservations/force-release', { id, reason: 'the test is over' });
  });
  return context;
}
