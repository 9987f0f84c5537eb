import { setTimeout as sleep } from 'node:timers/promises';
import {
  LOG_LEVEL_META_KEY,
  type CallToolResult,
  type Client,
  type Tool,
} from '@modelcontextprotocol/client';
import type { LogMessage } from '#contracts/call-output';
import type { CallControl } from '#contracts/cancellation';
import type { JsonObject } from '#contracts/json';
import { LIMITS } from '#contracts/limits';
import { limitProgress } from '#contracts/progress-limit';
import type { Progress } from '#contracts/tools';
import { callFailure, outcomeUnknown } from './call-failure.js';

const MESSAGES_KEPT = 50;
const MESSAGE_CHARACTERS = 1000;
/** A cancelled call has no answer, so one that is about to end is left to give its true outcome. */
const FINISH_WITHIN_MS = 1000;
/** For a server to tidy up in. */
const AFTER_CANCEL_MS = 250;
/** The device's queue keeps the real deadline. */
const NEVER_MS = 100 * LIMITS.maxToolTimeoutMs;

export interface Answer {
  result: CallToolResult;
  messages: LogMessage[];
}

interface OpenCall {
  cancel: AbortController;
  onProgress?: (progress: Progress) => void;
  messages: LogMessage[];
}

/** The calls that are out on one connection. Each is sent once, whatever happens. */
export class OpenCalls {
  private readonly calls = new Map<string | number, OpenCall>();
  private made = 0;

  constructor(
    private readonly client: Client,
    private readonly lostBecause: () => string | undefined,
  ) {
    // The SDK's own handler drops a report that arrives together with the answer.
    client.setNotificationHandler('notifications/progress', ({ params }) =>
      this.calls.get(params.progressToken)?.onProgress?.(params),
    );
    client.setNotificationHandler('notifications/message', ({ params: { level, data } }) => {
      // A message does not say whose it is, and must not reach another caller.
      const [only, another] = this.calls.values();
      if (!only || another || only.messages.length >= MESSAGES_KEPT) return;
      const text = typeof data === 'string' ? data : JSON.stringify(data ?? null);
      only.messages.push({ level, text: text.slice(0, MESSAGE_CHARACTERS) });
    });
  }

  get size(): number {
    return this.calls.size;
  }

  async make(
    tool: Pick<Tool, 'name' | 'inputSchema'>,
    args: JsonObject,
    { cancellation, onProgress }: CallControl,
  ): Promise<Answer> {
    const progressToken = ++this.made;
    const cancel = new AbortController();
    const messages: LogMessage[] = [];
    this.calls.set(progressToken, { cancel, messages, onProgress: onProgress && limitProgress(onProgress) });
    let patience: NodeJS.Timeout | undefined;
    cancellation.onInterrupt = () =>
      (patience = setTimeout(() => cancel.abort('it was interrupted'), FINISH_WITHIN_MS));
    const wantsLogs = this.client.getProtocolEra() === 'modern' && { [LOG_LEVEL_META_KEY]: 'info' };
    try {
      const result = await this.client.callTool(
        { name: tool.name, arguments: args, _meta: { progressToken, ...wantsLogs } },
        // Without a definition, the SDK answers a header mismatch by sending the call again.
        { signal: cancel.signal, timeout: NEVER_MS, toolDefinition: tool },
      );
      return { result, messages };
    } catch (error) {
      if (!cancel.signal.aborted) throw callFailure(error, this.lostBecause());
      await sleep(AFTER_CANCEL_MS);
      throw outcomeUnknown(
        `Its MCP server was told to cancel the call because ${String(cancel.signal.reason)}, and MCP has no way to confirm that.`,
      );
    } finally {
      clearTimeout(patience);
      cancellation.onInterrupt = undefined;
      this.calls.delete(progressToken);
    }
  }

  cancelAll(reason: string): void {
    for (const { cancel } of this.calls.values()) cancel.abort(reason);
  }
}
