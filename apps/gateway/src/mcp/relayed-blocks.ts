import type { CallOutput, ContentBlock } from '#contracts/call-output';
import type { JsonText } from '#contracts/json';

/** The blocks with which a relayed server answered, unless they are just the value as JSON text. */
export function relayedBlocks(value: JsonText, { content, valueIs }: CallOutput): ContentBlock[] | undefined {
  if (valueIs === 'text') return [textBlock(JSON.parse(value) as string)];
  return valueIs === 'blocks' ? (JSON.parse(value) as { content: ContentBlock[] }).content : content;
}

export function textBlock(text: string): ContentBlock {
  return { type: 'text', text };
}

/** How much of a model's context a block takes as text. Pictures and sound take none. */
export function textLength({ text, resource }: ContentBlock): number {
  return (text ?? resource?.text ?? '').length;
}
