import { existsSync, rmSync } from 'node:fs';
import { mkdir, rename } from 'node:fs/promises';
import { join } from 'node:path';

/**
 * The build of the gateware that one hold runs on. It is a file named for the hold, so that a restarted edge
 * loads it for that hold and no other. While its folder exists, the board may not have its own design.
 */
export class TrialBuilds {
  mayBeLoaded: boolean;
  private readonly folder: string;

  constructor(deviceFolder: string) {
    this.folder = join(deviceFolder, 'trial');
    this.mayBeLoaded = existsSync(this.folder);
  }

  buildOf(holdId: string | undefined): string | undefined {
    return holdId !== undefined && existsSync(this.pathOf(holdId)) ? this.pathOf(holdId) : undefined;
  }

  /** Takes the file over. */
  async adopt(holdId: string, path: string): Promise<void> {
    await mkdir(this.folder, { recursive: true });
    this.mayBeLoaded = true;
    await rename(path, this.pathOf(holdId));
  }

  withdraw(holdId: string): void {
    rmSync(this.pathOf(holdId), { force: true });
  }

  forget(): void {
    if (this.mayBeLoaded) rmSync(this.folder, { recursive: true, force: true });
    this.mayBeLoaded = false;
  }

  private pathOf(holdId: string): string {
    return join(this.folder, `${encodeURIComponent(holdId)}.bit`);
  }
}
