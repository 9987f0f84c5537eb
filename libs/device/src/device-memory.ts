import { existsSync, readFileSync } from 'node:fs';
import { hash } from 'node:crypto';
import type { z } from 'zod';
import { messageOf } from '#contracts/errors';
import { replaceFile } from '#contracts/replace-file';

/** What a device has learnt of its hardware, for an edge that starts while that is away. */
export class DeviceMemory<Learnt extends object> {
  private readonly source: string;
  private written?: string;

  /** What was learnt of another `source`, such as another address, does not count. */
  constructor(
    private readonly path: string,
    source: unknown,
    private readonly schema: z.ZodType<Learnt>,
    private readonly log: (line: string) => void,
  ) {
    this.source = hash('sha256', JSON.stringify([source]));
  }

  recall(): Learnt | undefined {
    try {
      if (!existsSync(this.path)) return undefined;
      const { source, learnt } = JSON.parse(readFileSync(this.path, 'utf8')) as Record<string, unknown>;
      return source === this.source ? this.schema.parse(learnt) : undefined;
    } catch (error) {
      this.log(`Cannot read ${this.path}, so the device is learnt anew: ${messageOf(error)}`);
      return undefined;
    }
  }

  keep(learnt: Learnt): void {
    const text = JSON.stringify({ source: this.source, learnt });
    if (text === this.written) return;
    try {
      replaceFile(this.path, text);
      this.written = text;
    } catch (error) {
      this.log(`Cannot store ${this.path}: ${messageOf(error)}`);
    }
  }
}
