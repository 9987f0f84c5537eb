import { isMap, isNode, isScalar, isSeq, LineCounter, parseDocument, type Document, type Node } from 'yaml';
import type { z } from 'zod';
import { BenchgateError, messageOf } from '#contracts/errors';
import { readConfigFile } from './config-file.js';

/** Reads a YAML file that a person wrote. Every complaint names the file, the line and the cause. */
export async function readYamlFile<T>(path: string, schema: z.ZodType<T>): Promise<T> {
  const lineCounter = new LineCounter();
  const document = parseDocument(await readConfigFile(path), {
    lineCounter,
    prettyErrors: false,
    merge: true,
  });
  const at = (offset: number, problem: string): string =>
    `${path}:${lineCounter.linePos(offset).line}: ${problem}`;

  const syntaxError = document.errors[0] ?? document.warnings[0];
  if (syntaxError) throw new BenchgateError('invalid_config', at(syntaxError.pos[0], syntaxError.message));

  const check = (): z.ZodSafeParseResult<T> => {
    try {
      return schema.safeParse(document.toJS() ?? {}, { reportInput: true });
    } catch (error) {
      throw new BenchgateError('invalid_config', `${path}: ${messageOf(error)}`);
    }
  };
  for (const issue of check().error?.issues ?? []) keepAsTyped(document, issue);
  const result = check();
  if (result.success) return result.data;

  const problems = result.error.issues.flatMap(explain);
  const lines = problems.map(({ path: where, text }) => at(nodeAt(document, where)?.range?.[0] ?? 0, text));
  throw new BenchgateError('invalid_config', lines.join('\n'));
}

/** YAML reads `serial: 0012E4` as a number. Where text is wanted, what the person typed is the value. */
function keepAsTyped(document: Document, issue: z.core.$ZodIssue): void {
  if (issue.code !== 'invalid_type' || issue.expected !== 'string') return;
  const node = document.getIn(issue.path, true);
  if (isScalar(node) && node.value !== null) node.value = node.source;
}

function explain(issue: z.core.$ZodIssue): { path: PropertyKey[]; text: string }[] {
  const subject = issue.path.map(String).join('.');
  if (issue.code === 'unrecognized_keys') {
    return issue.keys.map((key) => ({
      path: [...issue.path, key],
      text: `unknown key "${key}"${subject && ` in ${subject}`}${key === key.toLowerCase() ? '' : ' (keys are case-sensitive)'}`,
    }));
  }
  const missing = issue.code === 'invalid_type' && (issue.input === undefined || issue.input === null);
  return [
    {
      path: issue.path,
      text: missing ? `${subject} is missing` : `${subject || 'the file'}: ${issue.message}`,
    },
  ];
}

/** The key or item that a path leads to, or the last one on the way that exists. */
function nodeAt(document: Document, path: PropertyKey[]): Node | undefined {
  if (path.length === 0) return undefined;
  const parent = document.getIn(path.slice(0, -1), true);
  const step = path.at(-1);
  let node: unknown;
  if (isMap(parent)) node = parent.items.find(({ key }) => isScalar(key) && String(key.value) === step)?.key;
  if (isSeq(parent)) node = parent.items[Number(step)];
  return isNode(node) ? node : nodeAt(document, path.slice(0, -1));
}
