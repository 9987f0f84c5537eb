import { Flaw, type Path } from '#rules/flaw';
import { BENCH_ARGUMENT } from '#rules/tool-names';
import { isScript, isSendable, withStringsHidden } from '../codec/text-place.js';
import { splitOutsideQuotes } from '../scpi/message.js';
import type { Template } from './profile.js';
import { snakeCase } from './scalars.js';

const FIRST_SUFFIX = /(?<=[A-Za-z])\[(<\w+>|1(\|\d+)*)\]/g;
const CHOSEN_SUFFIX = /(?<=[a-z])\[(\{\w+\}|\d+)\]|(?<=[A-Z])\[(\{\w+\}|\d+)\](?=[:[\]])/g;
const OPTIONAL_NODE = /\[(:[A-Za-z][^[\]]*|[A-Za-z][^[\]]*:)\]/g;
const UNFILLED = /<[A-Za-z]\w*>|\{(?![a-z_]\w*\})[^{}]*\}/;

/** The gateway gives every tool an argument named `bench`. */
export function parameterName(written: string): string {
  const name = snakeCase(written);
  return name === BENCH_ARGUMENT ? `${name}_` : name;
}

export function withPlainPlaceholders(written: string): string {
  return written.replace(/\{ *([A-Za-z_][\w -]*)\}/g, (_, name: string) => `{${parameterName(name)}}`);
}

export function readTemplate(written: string, path: Path): Template {
  const text = withPlainPlaceholders(written.trim());
  if (text === '') throw new Flaw(path, 'it is empty');
  if (!isSendable(text) || text.includes('\xa0')) {
    throw new Flaw(path, 'it holds a control character, a no-break space or a character outside Latin-1');
  }
  if (!/[[<{]/.test(text) || isScript(text)) return text;

  const template = text.includes('[')
    ? splitOutsideQuotes(text, ';')
        .map((unit) =>
          unit.replace(/[^\s"']+/, withoutOptionalNodes).replace(/(?<=\S\s)[^"']*$/, withOptionalArguments),
        )
        .join(';')
    : text;
  const unfilled = UNFILLED.exec(withStringsHidden(template))?.[0];
  if (unfilled) throw new Flaw(path, `${unfilled} would be sent as it stands; write a placeholder as {name}`);
  return template;
}

/** An optional argument is always sent if it has a placeholder, and otherwise never. */
function withOptionalArguments(args: string): string {
  const shorter = args.replace(/\[([^[\]]*)\]/, (_, inner: string) => (inner.includes('{') ? inner : ''));
  return shorter === args ? args : withOptionalArguments(shorter);
}

/** A node that picks a channel stays, without its brackets: dropping it would address another channel. */
function withoutOptionalNodes(header: string): string {
  // The brackets of `node[1].smua` are an index.
  if (header.includes('.')) return header;
  const shorter = header
    .replace(FIRST_SUFFIX, '')
    .replace(CHOSEN_SUFFIX, '$1$2')
    .replace(OPTIONAL_NODE, (_, node: string) => (/\{|[2-9]|\d\d/.test(node) ? node : ''));
  return shorter === header ? header : withoutOptionalNodes(shorter);
}
