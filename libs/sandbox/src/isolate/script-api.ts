import type { faithfulJson } from '#contracts/faithful-json';
import type { JsonObject, JsonText } from '#contracts/json';
import type { LIMITS } from '#contracts/limits';
import type { ScriptRun } from '#contracts/script-run';
import type { FromSandbox, Message } from '../messages.js';

export interface ScriptApi {
  start(body: (mcp: object) => Promise<unknown>, run: JsonText): void;
  answer(number: number, isError: boolean, json: JsonText): void;
}

type Tools = Record<string, (args?: unknown) => Promise<unknown>>;

/** Makes `mcp` and `console`. Its text runs in the isolate, so it uses nothing but its parameters. */
export function createScriptApi(
  post: (...message: Message<FromSandbox>) => void,
  toJson: typeof faithfulJson,
  { requestBytes, resultBytes }: typeof LIMITS,
): ScriptApi {
  const LONGEST_TEXT = 4000;
  const waiting = new Map<
    number,
    { resolve(value: unknown): void; reject(error: Error): void; error: Error }
  >();
  let lastNumber = 0;

  function sendable(what: string, value: unknown, longest: number, allowNaN = false): JsonText {
    try {
      return toJson(value, longest, allowNaN);
    } catch (error) {
      const [problem] = (error instanceof Error ? error.message : show(error)).split('\n');
      const advice = problem?.includes('a Promise') ? '. Is an "await" missing?' : '';
      // eslint-disable-next-line preserve-caught-error -- its message is all there is to it
      throw new TypeError(`${what}: ${String(problem)}${advice}`);
    }
  }

  function show(value: unknown): string {
    if (typeof value === 'bigint' || Object(value) !== value || value instanceof Error) return String(value);
    try {
      return toJson(value instanceof Map || value instanceof Set ? [...value] : value, resultBytes, true);
    } catch {
      return Object.prototype.toString.call(value);
    }
  }

  function cut(text: string): string {
    return text.length > LONGEST_TEXT ? `${text.slice(0, LONGEST_TEXT)}…` : text;
  }

  /** The error is made now, while the stack still has the script's line. */
  function ask(type: 'call' | 'sleep', makeJson: () => JsonText): Promise<unknown> {
    const error = new Error();
    return new Promise((resolve, reject) => {
      const json = makeJson();
      waiting.set(++lastNumber, { resolve, reject, error });
      post(type, lastNumber, json);
    });
  }

  function createMcp({ args, tools: offered }: ScriptRun): object {
    const tools = Object.create(null) as Tools;
    const devices = Object.create(null) as Record<string, Tools>;
    offered.forEach(({ device, tool, aliases }, index) => {
      const call = (given: unknown = {}): Promise<unknown> =>
        ask(
          'call',
          () => `[${index},${sendable(`The arguments of ${tool} cannot be sent`, given, requestBytes)}]`,
        );
      (devices[device] ??= Object.create(null) as Tools)[tool] = call;
      for (const alias of aliases) tools[alias] = call;
    });
    Object.values(devices).forEach(Object.freeze);
    return Object.freeze({
      tools: Object.freeze(tools),
      devices: Object.freeze(devices),
      args,
      sleep: (milliseconds: unknown) =>
        ask('sleep', () => {
          if (typeof milliseconds === 'number' && Number.isFinite(milliseconds)) return String(milliseconds);
          throw new TypeError(`mcp.sleep takes a number of milliseconds, not ${cut(show(milliseconds))}`);
        }).then(() => undefined),
      progress(done: unknown, total?: unknown, message?: unknown) {
        const report = typeof done === 'object' ? done : { progress: done, total, message };
        post('progress', 0, sendable('The progress cannot be sent', report ?? {}, requestBytes, true));
      },
      record(row: unknown) {
        const json = sendable('The row cannot be recorded', row, requestBytes, true);
        if (!json.startsWith('{')) throw new TypeError('mcp.record takes an object, such as { volts: 3.3 }');
        post('record', 0, json);
      },
    });
  }

  const logger =
    (prefix: string) =>
    (...values: unknown[]): void =>
      post('log', 0, JSON.stringify(cut(prefix + values.map(show).join(' '))));
  for (const level of ['log', 'info', 'debug', 'table', 'dir', 'trace'])
    Reflect.set(console, level, logger(''));
  for (const level of ['warn', 'error']) Reflect.set(console, level, logger(`${level}: `));
  console.assert = (holds, ...values: unknown[]) =>
    holds ? undefined : logger('assertion failed: ')(...values);

  function fail(thrown: unknown): void {
    const stack = thrown instanceof Error ? String(thrown.stack) : '';
    post('threw', 0, JSON.stringify({ text: cut(show(thrown)), stack: stack.slice(-LONGEST_TEXT) }));
  }

  return {
    start(body, run) {
      void Promise.try(body, createMcp(JSON.parse(run) as ScriptRun))
        .then((value) =>
          post(
            'returned',
            0,
            sendable('The script ran to its end, but its value cannot be returned', value, resultBytes, true),
          ),
        )
        .catch(fail);
    },
    answer(number, isError, json) {
      const request = waiting.get(number);
      waiting.delete(number);
      if (!isError) return request?.resolve(JSON.parse(json));
      const { isFatal, ...facts } = JSON.parse(json) as JsonObject;
      if (request) (isFatal ? fail : request.reject.bind(request))(Object.assign(request.error, facts));
    },
  };
}
