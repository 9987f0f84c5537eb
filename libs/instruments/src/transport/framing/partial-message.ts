import { BlockScanner } from './block-scanner.js';

/** A message that is still arriving. Its bytes are copied once, when it is whole. */
export class PartialMessage {
  private readonly parts: Buffer[] = [];
  private readonly scanner = new BlockScanner();

  get isInBlock(): boolean {
    return this.scanner.length < this.scanner.blockEnd;
  }

  get endsWithBlock(): boolean {
    return this.scanner.length > 0 && this.scanner.length === this.scanner.blockEnd;
  }

  get isIndefinite(): boolean {
    return this.scanner.isIndefinite;
  }

  get isBlank(): boolean {
    return this.parts.every((part) => part.every((byte) => byte <= 0x20));
  }

  /** Adds the chunk through the first `stop` byte outside a block, and returns how many bytes that was. */
  add(chunk: Buffer, stop?: number): number {
    const count = this.scanner.scan(chunk, stop);
    if (count > 0) this.parts.push(chunk.subarray(0, count));
    return count;
  }

  /** The data of a definite block never counts as an ending. */
  endsWith(ending: string): boolean {
    if (this.scanner.length - ending.length < this.scanner.blockEnd) return false;
    const tails = this.parts.slice(-ending.length).map((part) => part.subarray(-ending.length));
    return Buffer.concat(tails).toString('latin1').endsWith(ending);
  }

  bytesWithout(ending = ''): Buffer {
    return Buffer.concat(this.parts, this.scanner.length - ending.length);
  }
}
