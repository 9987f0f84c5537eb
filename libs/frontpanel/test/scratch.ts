import { execFileSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';

/** A temporary folder for one test file's packages, logs and library. */
export class Scratch {
  private readonly root = mkdtempSync(join(tmpdir(), 'benchgate-frontpanel-'));
  private nextName = 0;

  /** A path at which nothing exists yet. */
  newPath(): string {
    return join(this.root, String(this.nextName++));
  }

  /** Writes text as it is, and anything else as JSON. */
  writeFolder(files: Record<string, unknown>, folder = this.newPath()): string {
    for (const [name, content] of Object.entries(files)) {
      mkdirSync(dirname(join(folder, name)), { recursive: true });
      writeFileSync(
        join(folder, name),
        typeof content === 'string' ? content : JSON.stringify(content, null, 2),
      );
    }
    return folder;
  }

  compileFakeSdk(sdk: 5 | 6 = 5): string {
    const library = `${this.newPath()}.so`;
    const source = join(import.meta.dirname, 'fake-sdk.c');
    execFileSync('cc', ['-shared', '-fPIC', '-Wall', `-DSDK=${sdk}`, '-o', library, source]);
    return library;
  }

  remove(): void {
    rmSync(this.root, { recursive: true });
  }
}
