import { INVALID_PARAMS, SERVER_INFO_META_KEY } from '@modelcontextprotocol/server';
import { Injectable } from '@nestjs/common';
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
import { SERVER_INFO } from './sdk-server.js';

export interface ToolCallRequest {
  id: string | number;
  params: { name: string; arguments?: JsonObject | null; _meta?: JsonObject };
}

interface Shown {
  text: string;
  structured?: unknown;
  png?: string;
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
    { exchange, cancellation, modern }: { exchange: Exchange; cancellation: Cancellation; modern: boolean },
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
    const fitted = fitToSchema(result);
    return {
      jsonrpc: '2.0',
      id,
      result: toolResult(fitted, await this.show(caller, params.name, fitted), modern),
    };
  }

  /** An error has no `structuredContent`: clients would check it against the output schema and hide the text. */
  private show(caller: Caller, tool: string, result: CallResult): Shown | Promise<Shown> {
    if (result.error) return { text: result.error.text };
    const { callId, target, value } = result;
    if (tool === 'read_artifact') return withImage(value);
    if (value.length <= LIMITS.mcpResultCharacters) return whole(value);
    return this.largeResults.summarise(caller, callId, value).then((summary = value) =>
      // A client rejects structured content that breaks the output schema, so there it stays whole.
      target?.tool.outputSchema?.type === 'object' ? { ...whole(value), text: summary } : whole(summary),
    );
  }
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

function whole(text: JsonText): Shown {
  return { text, structured: text.startsWith('{') ? JSON.parse(text) : undefined };
}

function withImage(text: JsonText): Shown {
  const { png, ...structured } = JSON.parse(text) as { png?: string };
  return { text: JSON.stringify(structured), png, structured };
}

function toolResult(result: CallResult, { text, structured, png }: Shown, modern: boolean): object {
  const content: object[] = [{ type: 'text', text }];
  if (png) content.push({ type: 'image', mimeType: 'image/png', data: png });
  const { logs, records } = result.error ? {} : (result.output ?? {});
  const recorded =
    records &&
    `The records are in artifact ${records.artifact_id}. read_artifact reads them; "path" picks a column.`;
  for (const more of [logs, recorded, result.notice])
    if (more !== undefined) content.push({ type: 'text', text: more });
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
