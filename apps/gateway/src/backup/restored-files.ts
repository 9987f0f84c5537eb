import { existsSync } from 'node:fs';
import { mkdir, readdir, rename, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { Entry } from './archive.js';

/** The files of a restore. They wait beside their places, and disposing undoes everything that was not kept. */
export class RestoredFiles implements AsyncDisposable {
  private readonly undo = new AsyncDisposableStack();
  private readonly waiting: Record<'heads' | 'artifacts', string>;

  constructor(private readonly folders: Record<'heads' | 'artifacts', string>) {
    this.waiting = { heads: `${folders.heads}.restoring`, artifacts: join(folders.artifacts, 'restoring') };
  }

  async begin(): Promise<void> {
    for (const folder of Object.values(this.waiting)) {
      // A restore that was killed has left its own.
      await rm(folder, { recursive: true, force: true });
      await mkdir(folder, { recursive: true, mode: 0o700 });
      this.removeUnlessKept(folder);
    }
  }

  async add(sort: 'heads' | 'artifacts', name: string, chunks: Entry['chunks'] | string): Promise<void> {
    await writeFile(join(this.waiting[sort], name), chunks, { mode: 0o600, flush: true });
  }

  removeUnlessKept(path: string): void {
    this.undo.defer(() => rm(path, { recursive: true, force: true }));
  }

  /** Heads from after the backup would show the gap as deleted rows. They are evidence, so they are set aside. */
  async putInPlace(): Promise<{ earlierHeads?: string }> {
    const { heads, artifacts } = this.folders;
    for (const name of await readdir(this.waiting.artifacts)) {
      const path = join(artifacts, name);
      if (!existsSync(path)) this.removeUnlessKept(path);
      await rename(join(this.waiting.artifacts, name), path);
    }
    await rm(this.waiting.artifacts, { recursive: true });
    const earlierHeads = existsSync(heads) ? `${heads}.before-restore-${Date.now()}` : undefined;
    if (earlierHeads) await this.move(heads, earlierHeads);
    await this.move(this.waiting.heads, heads);
    return { earlierHeads };
  }

  keep(): void {
    this.undo.move();
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.undo.disposeAsync();
  }

  private async move(from: string, to: string): Promise<void> {
    await rename(from, to);
    this.undo.defer(() => rename(to, from));
  }
}
