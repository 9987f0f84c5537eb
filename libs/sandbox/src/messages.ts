import { StringDecoder } from 'node:string_decoder';
import type { JsonText } from '#contracts/json';

/** All that crosses the boundary, one to a line. The number is a request's own; at `returned`, how many answers the script has seen. */
export type Message<Type> = [type: Type, number: number, json: JsonText];

export type ToSandbox = 'start' | 'result' | 'error';

/** `call` and `sleep` are answered. A run ends with `returned`, `threw`, `stuck` or `memory`. */
export type FromSandbox =
  'ready' | 'call' | 'sleep' | 'log' | 'progress' | 'record' | 'returned' | 'threw' | 'stuck' | 'memory';

export interface Thrown {
  text: string;
  stack: string;
}

export function asLine(...[type, number, json]: Message<ToSandbox | FromSandbox>): string {
  // In JSON a line break can only be white space.
  return `${type} ${number} ${json.replaceAll('\n', ' ')}\n`;
}

export class MessageReader<Type> {
  private readonly decoder = new StringDecoder();
  private partial = '';

  constructor(private readonly longest = Infinity) {}

  read(chunk: Buffer): Message<Type>[] {
    const [first = '', ...lines] = this.decoder.write(chunk).split('\n');
    lines.unshift(this.partial + first);
    this.partial = lines.pop() ?? '';
    if (this.partial.length > this.longest) throw new Error('a message is too long');
    return lines.map((line) => {
      const [type = '', number = ''] = line.split(' ', 2);
      return [type as Type, Number(number), line.slice(type.length + number.length + 2)];
    });
  }
}
