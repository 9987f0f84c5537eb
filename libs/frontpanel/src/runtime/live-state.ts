import { LIMITS } from '#contracts/limits';
import type { ILiveState } from '../app.js';
import { toResultText } from './result-text.js';

const SEND_EVERY_MS = 50;

/** `FrontPanelAPI.state`. However often an app publishes, the edge hears at most twenty times a second. */
export class LiveState implements ILiveState {
  private values: Record<string, unknown> = {};
  private timer?: NodeJS.Timeout;

  constructor(private readonly send: (state: string) => void) {}

  publish(changes: Record<string, unknown>): void {
    this.values = { ...this.values, ...changes };
    this.timer ??= setTimeout(() => this.flush(), SEND_EVERY_MS);
  }

  private flush(): void {
    this.timer = undefined;
    try {
      const text = toResultText(this.values);
      if (text.length > LIMITS.liveStateBytes)
        throw new Error(`it is larger than ${LIMITS.liveStateBytes} bytes`);
      this.send(text);
    } catch (error) {
      // What was last shown must not pass for the present.
      this.send('{}');
      console.error('The live state cannot be published:', error);
    }
  }
}
