import { LIMITS } from '#contracts/limits';
import { recordedText } from '#contracts/recorded-text';

/** What passed between the edge and a device during one call, as the history keeps it. */
export function wireText(lines: string[]): string {
  return lines.length === 0 ? '' : recordedText(lines.join('\n'), LIMITS.recordedWireCharacters);
}
