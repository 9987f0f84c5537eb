import { SCRIPT_LIMITS } from '#contracts/limits';

/** The end of what a job has logged. */
export class JobLog {
  private readonly lines: string[] = [];
  private characters = 0;
  private dropped = 0;

  add(line: string): void {
    this.lines.push(line);
    this.characters += line.length + 1;
    for (; this.characters > SCRIPT_LIMITS.keptLogCharacters; this.dropped++)
      this.characters -= String(this.lines.shift()).length + 1;
  }

  get text(): string | undefined {
    const note = this.dropped > 0 ? `(${this.dropped} earlier lines are left out)\n` : '';
    return this.lines.length + this.dropped > 0 ? note + this.lines.join('\n') : undefined;
  }
}
