import {
  appendFileSync,
  closeSync,
  existsSync,
  fdatasync,
  fdatasyncSync,
  fsyncSync,
  openSync,
  readFileSync,
  renameSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { dirname } from 'node:path';
import { promisify } from 'node:util';

/** JSON lines on disk. An appended line survives a killed process at once, and a power cut once flushed. */
export class JournalFile<Line> {
  /** Characters appended since the file was last replaced. */
  grownBy = 0;
  private descriptor?: number;

  constructor(private readonly path: string) {}

  get identity(): string {
    const { ino, birthtimeNs } = statSync(this.path, { bigint: true });
    return `${ino}/${birthtimeNs}`;
  }

  /** Nothing if there is no file. A line that is damaged comes back as `undefined`. */
  read(): (Line | undefined)[] | undefined {
    if (!existsSync(this.path)) return undefined;
    const texts = readFileSync(this.path, 'utf8').split('\n').filter(Boolean);
    return texts.map((text) => {
      try {
        return JSON.parse(text) as Line;
      } catch {
        return undefined;
      }
    });
  }

  append(line: Line): void {
    const text = asText(line);
    appendFileSync(this.opened(), text);
    this.grownBy += text.length;
  }

  flushNow(): void {
    fdatasyncSync(this.opened());
  }

  flush(): Promise<void> {
    return promisify(fdatasync)(this.opened());
  }

  /** All at once, so that a crash leaves either the old file or the new. */
  replace(lines: Line[]): void {
    const draft = `${this.path}.new`;
    writeFileSync(draft, lines.map(asText).join(''), { mode: 0o600, flush: true });
    this.close();
    renameSync(draft, this.path);
    this.grownBy = 0;
    // The rename is on disk once its folder is. Windows cannot open a folder, and journals renames itself.
    if (process.platform === 'win32') return;
    const folder = openSync(dirname(this.path), 'r');
    fsyncSync(folder);
    closeSync(folder);
  }

  close(): void {
    if (this.descriptor !== undefined) closeSync(this.descriptor);
    this.descriptor = undefined;
  }

  private opened(): number {
    return (this.descriptor ??= openSync(this.path, 'a'));
  }
}

function asText(line: unknown): string {
  return `${JSON.stringify(line)}\n`;
}
