import { Script } from 'node:vm';
import { BenchgateError, messageOf } from '#contracts/errors';
import { scriptLines } from '#contracts/script-run';

/** What a script's lines are called in a stack trace. */
export const SCRIPT_FILE = 'script';

const SHOWN_CHARACTERS = 200;
const AsyncFunction = async function () {}.constructor;

/** The first line stays the first, so that an error has the script's own line number. */
export function asFunctionSource(code: string): string {
  return `(async function (mcp) { 'use strict'; ${bodyOf(code)}\n})`;
}

function bodyOf(code: string): string {
  return code.replace(/^\uFEFF?#!/, '//');
}

/** Parses the script, and runs none of it. */
export function assertScriptSyntax(code: string): void {
  try {
    new Script(asFunctionSource(code), { filename: SCRIPT_FILE });
    // Only this notices braces that close the function early.
    Reflect.construct(AsyncFunction, ['mcp', bodyOf(code)]);
  } catch (error) {
    const [, line] = new RegExp(`^${SCRIPT_FILE}:(\\d+)`).exec((error as Error).stack ?? '') ?? [];
    const problem = atLines(code, line ? [Number(line)] : [], `SyntaxError: ${messageOf(error)}`);
    throw new BenchgateError(
      'script_error',
      `${problem}\nNothing was run. A script is the body of an async function: plain JavaScript, without import or export.`,
    );
  }
}

/** `lines` are where it happened, and then where that was called from. */
export function atLines(code: string, lines: number[], problem: string): string {
  const source = scriptLines(code);
  const [line, ...callers] = lines.map((number) => Math.min(number, source.length));
  if (line === undefined) return problem;
  const from = callers.length > 0 ? ` (called from line ${callers.join(', ')})` : '';
  return `At line ${line}${from}: ${problem}\n  ${line} | ${String(source[line - 1])
    .trim()
    .slice(0, SHOWN_CHARACTERS)}`;
}
