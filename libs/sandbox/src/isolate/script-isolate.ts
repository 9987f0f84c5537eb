import ivm from 'isolated-vm';
import { faithfulJson } from '#contracts/faithful-json';
import { LIMITS, SCRIPT_LIMITS } from '#contracts/limits';
import { limitProgress } from '#contracts/progress-limit';
import type { ScriptRun } from '#contracts/script-run';
import type { Progress } from '#contracts/tools';
import { asFunctionSource, SCRIPT_FILE } from '#rules/script-source';
import type { FromSandbox, Message, Thrown, ToSandbox } from '../messages.js';
import { harden } from './harden.js';
import { createScriptApi, type ScriptApi } from './script-api.js';

const SET_UP = `
  'use strict';
  const api = (${String(createScriptApi)})($0, ${String(faithfulJson)}, ${JSON.stringify(LIMITS)});
  (${String(harden)})();
  return api;`;

/** One run's isolate. It is made beforehand, and takes messages until it has sent the run's ending. */
export class ScriptIsolate {
  private readonly isolate = new ivm.Isolate({ memoryLimit: SCRIPT_LIMITS.memoryMb });
  private readonly context = this.isolate.createContextSync();
  private readonly start: ivm.Reference<ScriptApi['start']>;
  private readonly answer: ivm.Reference<ScriptApi['answer']>;
  private readonly report = limitProgress((progress) => this.send('progress', 0, JSON.stringify(progress)));
  private asked = 0;
  private answered = 0;
  private ending?: Message<FromSandbox>;

  constructor(private readonly send: (...message: Message<FromSandbox>) => void) {
    const post = new ivm.Callback((...message: Message<FromSandbox>) => this.pass(message));
    const api = this.context.evalClosureSync(SET_UP, [post], {
      result: { reference: true },
    }) as ivm.Reference<ScriptApi>;
    this.start = api.getSync('start', { reference: true });
    this.answer = api.getSync('answer', { reference: true });
  }

  /** Runs the script as far as it gets, and says whether it has ended. */
  take([type, number, json]: Message<ToSandbox>): boolean {
    try {
      if (type !== 'start') this.answered++;
      if (type === 'start') this.begin(json);
      else this.answer.applySync(undefined, [number, type === 'error', json]);
      if (this.answered === this.asked) this.ending ??= ['stuck', 0, 'null'];
    } catch (error) {
      // A rejection that nothing handles comes this way too, and spoils a value that was returned beside it.
      if (this.isolate.isDisposed) this.ending = ['memory', 0, 'null'];
      else if (this.ending?.[0] !== 'threw') this.ending = ['threw', 0, JSON.stringify(thrownOf(error))];
    }
    if (!this.ending) return false;
    this.send(...this.ending);
    if (!this.isolate.isDisposed) this.isolate.dispose();
    return true;
  }

  private begin(json: string): void {
    const source = asFunctionSource((JSON.parse(json) as ScriptRun).code);
    const body = this.context.evalSync(source, { filename: SCRIPT_FILE, reference: true });
    this.start.applySync(undefined, [body.derefInto(), json]);
  }

  private pass(message: Message<FromSandbox>): void {
    const [type, , json] = message;
    if (this.ending) return;
    if (type === 'call' || type === 'sleep') this.asked++;
    if (type === 'returned' || type === 'threw') this.ending = [type, this.answered, json];
    else if (type === 'progress') this.report(JSON.parse(json) as Progress);
    else this.send(...message);
  }
}

function thrownOf(error: unknown): Thrown {
  const stack = error instanceof Error ? (error.stack ?? '') : '';
  return {
    text: `${String(error).slice(0, 4000)} (nothing awaited or caught this)`,
    stack: stack.slice(-4000),
  };
}
