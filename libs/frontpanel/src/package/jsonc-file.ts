import {
  findNodeAtLocation,
  type Node,
  type ParseError,
  parse,
  parseTree,
  printParseErrorCode,
} from 'jsonc-parser';
import type { z } from 'zod';
import { BenchgateError, messageOf } from '#contracts/errors';
import { readConfigFile } from '#rules/config-file';

type JsonPath = readonly PropertyKey[];

const SYNTAX = { allowTrailingComma: true };

/** A JSON file that may have comments, and whose errors name their line. */
export class JsoncFile {
  /** Parsed at the first error, and once however many follow. */
  private tree?: Node;

  private constructor(
    private readonly path: string,
    private readonly text: string,
  ) {}

  /** Errors call the file `shownAs`. */
  static async read(path: string, shownAs = path): Promise<JsoncFile> {
    try {
      return new JsoncFile(shownAs, await readConfigFile(path));
    } catch (error) {
      throw new BenchgateError('invalid_config', messageOf(error).split(path).join(shownAs));
    }
  }

  parse<T>(schema: z.ZodType<T>): T {
    const errors: ParseError[] = [];
    let value: unknown;
    try {
      value = parse(this.text, errors, SYNTAX);
    } catch (error) {
      throw this.errorAtOffset(0, `it nests too deeply (${messageOf(error)})`);
    }
    const [first] = errors;
    if (first) throw this.errorAtOffset(first.offset, `not valid JSON (${printParseErrorCode(first.error)})`);
    return this.check(schema, value, []);
  }

  /** Checks the part of the file that lies at `at`. */
  check<T>(schema: z.ZodType<T>, value: unknown, at: JsonPath): T {
    const result = schema.safeParse(value);
    if (result.success) return result.data;
    const [issue] = result.error.issues;
    throw this.errorAt([...at, ...(issue?.path ?? [])], issue?.message ?? result.error.message);
  }

  errorAt(at: JsonPath, cause: string): BenchgateError {
    const path = at.filter((step) => typeof step !== 'symbol');
    const tree = (this.tree ??= parseTree(this.text, [], SYNTAX));
    // A missing key has no line, so its parent's is given.
    const node = tree && (findNodeAtLocation(tree, path) ?? findNodeAtLocation(tree, path.slice(0, -1)));
    return this.errorAtOffset(node?.offset ?? 0, path.length > 0 ? `${path.join('.')}: ${cause}` : cause);
  }

  private errorAtOffset(offset: number, cause: string): BenchgateError {
    const line = this.text.slice(0, offset).split('\n').length;
    return new BenchgateError('invalid_config', `${this.path}:${line}: ${cause}`);
  }
}
