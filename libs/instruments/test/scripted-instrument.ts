import { expect } from 'vitest';
import type { Responder } from '../src/simulator/responder.js';

export const IDENTITY = 'ACME,Model 7,0,1.0';

export function blockOf(data: Buffer): Buffer {
  const length = String(data.length);
  return Buffer.concat([Buffer.from(`#${length.length}${length}`), data]);
}

/** Every byte value, in a cycle that no packet size is a multiple of. */
export function patternOf(length: number): Buffer {
  return Buffer.alloc(length, Buffer.from(Array.from({ length: 257 }, (_, index) => index % 256)));
}

/** An instrument whose replies, and their timing, a test decides. */
export class ScriptedInstrument implements Responder {
  readonly messages: string[] = [];
  clears = 0;
  private readonly held = Promise.withResolvers<Buffer>();

  async respond(message: string) {
    this.messages.push(message);
    const [, header, argument = ''] = /^(\S*) ?(.*)$/s.exec(message) ?? [];
    if (header === '*IDN?') return Buffer.from(IDENTITY);
    if (header === 'ECHO?') return Buffer.from(argument, 'latin1');
    if (header === 'HEX?') return Buffer.from(argument, 'hex');
    if (header === 'BLOCK?') return blockOf(patternOf(Number(argument)));
    if (header === 'HELD?') return this.held.promise;
    if (header === 'CUT') throw new Error('Cut as asked.');
    return undefined;
  }

  clear() {
    this.clears++;
  }

  /** Lets `HELD?` answer. */
  release() {
    this.held.resolve(Buffer.from('late'));
  }

  async received(message: string) {
    await expect.poll(() => this.messages, { interval: 2 }).toContain(message);
  }
}
