import { INVALID_PARAMS, SERVER_INFO_META_KEY } from '@modelcontextprotocol/server';
import { Injectable } from '@nestjs/common';
import { LOG_LEVELS, type ContentBlock, type LogLevel, type LogMessage } from '#contracts/call-output';
import type { Cancellation } from '#contracts/cancellation';
import { BenchgateError } from '#contracts/errors';
import { isJsonObject, type JsonObject, type JsonText } from '#contracts/json';
import { LIMITS } from '#contracts/limits';
import type { Progress } from '#contracts/tools';
import { LargeResults } from '../artifacts/large-results.js';
import type { CallResult } from '../jobs/call-result.js';
import { Tools } from '../features/tools.js';
import type { Caller } from '../identity/caller.js';
import type { Exchange } from './exchange.js';
import { relayedBlocks, textBlock, textLength } from './relayed-blocks.js';
import { SERVER_INFO } from './sdk-server.js';

export interface ToolCallRequest {
  id: string | number;
  params: { name: string; arguments?: JsonObject | null; _meta?: JsonObject };
}

interface CallContext {
  exchange: Exchange;
  cancellation: Cancellation;
  modern: boolean;
  /** Absent unless the client has asked for logs. */
  logLevel?: LogLevel;
}

interface Shown {
  content: ContentBlock[];
  structured?: unknown;
}

export function isToolCallRequest(message: unknown): message is ToolCallRequest {
  if (!isJsonObject(message) || message.jsonrpc !== '2.0' || message.method !== 'tools/call') return false;
  const { id, params } = message;
  return (
    isId(id) &&
    isJsonObject(params) &&
    typeof params.name === 'string' &&
    isJsonObject(params.arguments ?? {}) &&
    (params._meta === undefined || isJsonObject(params._meta))
  );
}

function isId(value: unknown): value is string | number {
  return typeof value === 'string' || Number.isSafeInteger(value);
}

/** Serves tools/call in both eras. Each answer stays on its own HTTP exchange, so none can reach another client. */
@Injectable()
export class ToolCalls {
  constructor(
    private readonly tools: Tools,
    private readonly largeResults: LargeResults,
  ) {}

  async answer(
    caller: Caller,
    { id, params }: ToolCallRequest,
    { exchange, cancellation, modern, logLevel }: CallContext,
  ): Promise<object> {
    const token = params._meta?.progressToken;
    const onProgress = isId(token) ? progressReporter(exchange, token) : undefined;
    const result = await this.tools.call(caller, {
      tool: params.name,
      args: params.arguments ?? {},
      cancellation,
      onProgress,
    });
    if (result.error?.code === 'unknown_tool') {
      return { jsonrpc: '2.0', id, error: { code: INVALID_PARAMS, message: result.error.text } };
    }
    if (logLevel) sendLogs(exchange, result.output?.messages ?? [], logLevel);
    const fitted = fitToSchema(result);
    return {
      jsonrpc: '2.0',
      id,
      result: toolResult(fitted, await this.show(caller, params.name, fitted), modern),
    };
  }

  /** An error has no `structuredContent`: clients would check it against the output schema and hide the text. */
  private show(caller: Caller, tool: string, result: CallResult): Shown | Promise<Shown> {
    if (result.error) return { content: [textBlock(result.error.text), ...(result.output?.content ?? [])] };
    const { callId, target, value, valueIs, output } = result;
    if (tool === 'read_artifact') return withImage(value);
    const blocks = output && relayedBlocks(value, { content: output.content, valueIs });
    if (!blocks && value.length <= LIMITS.mcpResultCharacters) return whole(value);
    const shown = blocks
      ? { content: blocks, structured: valueIs ? undefined : objectIn(value) }
      : whole(value);
    const characters = shown.content.reduce((sum, block) => sum + textLength(block), 0);
    if (Math.max(characters, shown.structured ? value.length : 0) <= LIMITS.mcpResultCharacters) return shown;
    const stored = output?.content
      ? `{"structuredContent":${value},"content":${JSON.stringify(blocks)}}`
      : value;
    return this.largeResults.summarise(caller, callId, stored).then((summary) => {
      if (summary === undefined) return shown;
      const content = [textBlock(summary), ...shown.content.filter((block) => textLength(block) === 0)];
      // A client rejects structured content that breaks the output schema, so there it stays whole.
      const isPromised = target?.tool.outputSchema?.type === 'object';
      return { content, structured: isPromised ? shown.structured : objectIn(summary) };
    });
  }
}

function sendLogs(exchange: Exchange, messages: LogMessage[], lowest: LogLevel): void {
  for (const { level, text } of messages)
    if (LOG_LEVELS.indexOf(level) >= LOG_LEVELS.indexOf(lowest))
      exchange.notify('notifications/message', { level, logger: 'device', data: text });
}

/** MCP requires progress to rise. */
function progressReporter(exchange: Exchange, progressToken: string | number): (progress: Progress) => void {
  let last = -Infinity;
  return (progress) => {
    if (!(progress.progress > last)) return;
    last = progress.progress;
    exchange.notify('notifications/progress', { progressToken, ...progress });
  };
}

/** A client would reject a job's id where it expects the tool's output schema, so there it goes as an error. */
function fitToSchema(result: CallResult): CallResult {
  if (result.error || !result.becameJob || result.target?.tool.outputSchema?.type !== 'object') return result;
  return {
    callId: result.callId,
    target: result.target,
    notice: result.notice,
    error: new BenchgateError('still_running', result.value),
  };
}

function objectIn(text: JsonText): unknown {
  return text.startsWith('{') ? JSON.parse(text) : undefined;
}

function whole(text: JsonText): Shown {
  return { content: [textBlock(text)], structured: objectIn(text) };
}

function withImage(text: JsonText): Shown {
  const { png, ...structured } = JSON.parse(text) as { png?: string };
  const images = png ? [{ type: 'image', mimeType: 'image/png', data: png }] : [];
  return { content: [textBlock(JSON.stringify(structured)), ...images], structured };
}

function toolResult(result: CallResult, { content, structured }: Shown, modern: boolean): object {
  const { logs, records } = result.error ? {} : (result.output ?? {});
  const recorded =
    records &&
    `The records are in artifact ${records.artifact_id}. read_artifact reads them; "path" picks a column.`;
  for (const more of [logs, recorded, result.notice]) if (more !== undefined) content.push(textBlock(more));
  return {
    resultType: modern ? 'complete' : undefined,
    content,
    structuredContent: structured,
    isError: result.error ? true : undefined,
    _meta: {
      bench: result.target?.bench.name,
      device: result.target?.device?.name,
      callId: result.callId,
      [SERVER_INFO_META_KEY]: modern ? SERVER_INFO : undefined,
    },
  };
}
