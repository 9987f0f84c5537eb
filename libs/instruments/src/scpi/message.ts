/** One command or query of a message. */
export interface Unit {
  /** From the root, in upper case and without the `?`. A common command is one node, such as `*RST`. */
  nodes: string[];
  isQuery: boolean;
  args: string[];
}

const QUOTED_OR_ANY = /"[^"]*"|'[^']*'|\([^()"';]*\)|[^]/g;

/** Splits outside quotes and parentheses. */
export function splitOutsideQuotes(text: string, separator: string): string[] {
  const parts = [''];
  for (const [piece] of text.matchAll(QUOTED_OR_ANY)) {
    if (piece === separator) parts.push('');
    else parts.push(String(parts.pop()) + piece);
  }
  return parts;
}

/** After a `;`, a header goes on from the path of the one before, unless it starts with `:` or `*`. */
export function unitsOf(message: string): Unit[] {
  let path: string[] = [];
  return splitOutsideQuotes(message, ';').flatMap((text) => {
    const [, header = '', rest = ''] = /^([^\s?]*\??)\s*(.*)$/s.exec(text.trim()) ?? [];
    if (!header) return [];
    const own = header
      .replace(/^:|\?$/g, '')
      .toUpperCase()
      .split(':');
    const nodes = /^[:*]/.test(header) ? own : [...path, ...own];
    if (!header.startsWith('*')) path = nodes.slice(0, -1);
    const args = rest ? splitOutsideQuotes(rest, ',').map((arg) => arg.trim()) : [];
    return { nodes, isQuery: header.endsWith('?'), args };
  });
}
