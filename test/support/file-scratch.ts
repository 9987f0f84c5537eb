import { afterAll } from 'vitest';
import { Scratch } from './scratch.ts';

/** Cleaned up when the test file ends. */
export function fileScratch(): Scratch {
  const scratch = new Scratch();
  afterAll(() => scratch.dispose());
  return scratch;
}
