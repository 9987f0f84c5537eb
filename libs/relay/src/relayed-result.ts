import type { CallToolResult } from '@modelcontextprotocol/client';
import type { CallOutput } from '#contracts/call-output';
import { BenchgateError } from '#contracts/errors';
import { assertExactNumbers, type JsonText } from '#contracts/json';
import { LIMITS } from '#contracts/limits';
import type { ToolDescriptor } from '#contracts/tools';
import { nestsTooDeeply } from '#rules/nesting';

const ERROR_CHARACTERS = 10_000;

/** The value that scripts and REST get. Into `output` goes whatever else an MCP client needs to see the server's own blocks. */
export function valueOf(tool: ToolDescriptor, result: CallToolResult, output: CallOutput): JsonText {
  const unusable = (why: string): BenchgateError =>
    new BenchgateError('device_error', `${tool.name} ran, but its result ${why}.`);
  if (nestsTooDeeply(result)) throw unusable(`nests deeper than ${LIMITS.nestingDepth} levels`);
  if (Buffer.byteLength(JSON.stringify(result)) > LIMITS.resultBytes)
    throw unusable(`is larger than ${LIMITS.resultBytes} bytes`);
  const { content, structuredContent, isError } = result;
  if (isError) {
    const others = content.filter(({ type }) => type !== 'text');
    if (others.length > 0) output.content = others;
    const text = content.flatMap((block) => (block.type === 'text' ? block.text : [])).join('\n');
    throw new BenchgateError(
      'device_error',
      text.slice(0, ERROR_CHARACTERS) || `${tool.name} failed, and did not say why.`,
    );
  }
  const [first] = content;
  const text = content.length === 1 && first?.type === 'text' ? first.text : undefined;
  if (structuredContent !== undefined) {
    const value = JSON.stringify(structuredContent);
    // It was parsed on its way here, so only the server's text can show that no digit was lost.
    const integers = value.match(/(?<=[:,[])-?\d{16,}(?=[,}\]])/g) ?? [];
    if (!integers.map(Number).every(Number.isSafeInteger) && !(text !== undefined && isExactJson(text)))
      throw unusable(
        `has an integer too large to pass on exactly. As text: ${text?.slice(0, ERROR_CHARACTERS) ?? 'none'}`,
      );
    if (content.length > 0 && text !== value) output.content = content;
    return value;
  }
  if (tool.outputSchema) throw unusable('lacks the structured content that its output schema promises');
  if (content.length === 0) return 'null';
  if (text !== undefined && isExactJson(text)) return text.trim();
  output.valueIs = text === undefined ? 'blocks' : 'text';
  return JSON.stringify(text ?? { content });
}

/** A 64-bit register value stays text, rather than become a number near it. */
function isExactJson(text: string): boolean {
  try {
    assertExactNumbers(text);
    return !nestsTooDeeply(JSON.parse(text));
  } catch {
    return false;
  }
}
