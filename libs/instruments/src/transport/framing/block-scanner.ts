import { LIMITS } from '#contracts/limits';

/** A block can begin only at `unit` and `element`, the places where IEEE 488.2 lets a value begin. */
type Place =
  'unit' | 'header' | 'element' | 'text' | 'quoted' | 'hash' | 'length' | 'definite' | 'indefinite';

const HEADER_START = /[A-Za-z:*]/;
const HEADER_REST = /[\w:?]/;

/** Follows one message as it arrives, to tell its text from the data of its blocks. */
export class BlockScanner {
  /** The bytes seen so far. */
  length = 0;
  /** Where the latest definite block ends, which may lie ahead. */
  blockEnd = 0;
  private place: Place = 'unit';
  private quote = '';
  private digitsLeft = 0;
  private declared = 0;

  /** Whether it has met `#0`, after which everything is data. */
  get isIndefinite(): boolean {
    return this.place === 'indefinite';
  }

  /** Goes through the first `stop` byte that is not data, or else the whole chunk. Returns how far it went. */
  scan(chunk: Buffer, stop?: number): number {
    let at = 0;
    while (at < chunk.length) {
      if (this.place === 'definite' || this.place === 'indefinite') {
        at += this.skipData(chunk.length - at);
        continue;
      }
      const byte = chunk[at++] ?? 0;
      this.length++;
      this.place = this.after(String.fromCharCode(byte));
      if (byte === stop) break;
    }
    if (Math.max(this.length, this.blockEnd) > LIMITS.instrumentReplyBytes) {
      throw new Error(`The reply is longer than the limit of ${LIMITS.instrumentReplyBytes} bytes.`);
    }
    return at;
  }

  private skipData(available: number): number {
    const count = this.isIndefinite ? available : Math.min(available, this.blockEnd - this.length);
    this.length += count;
    if (this.length === this.blockEnd) this.place = 'text';
    return count;
  }

  private after(character: string): Place {
    const { place } = this;
    if (place === 'quoted') return character === this.quote ? 'element' : 'quoted';
    if (character === ',') return 'element';
    if (character === ';') return 'unit';
    if (place === 'text') return 'text';
    if (place === 'hash' || place === 'length') return this.afterDigit(character);
    if (character === ' ') return place === 'header' ? 'element' : place;
    if (place === 'header') return HEADER_REST.test(character) ? 'header' : 'text';
    if (character === '#') return 'hash';
    if (character === '"' || character === "'") {
      this.quote = character;
      return 'quoted';
    }
    return place === 'unit' && HEADER_START.test(character) ? 'header' : 'text';
  }

  private afterDigit(character: string): Place {
    if (character < '0' || character > '9') return 'text';
    if (this.place === 'hash') {
      this.digitsLeft = Number(character);
      this.declared = 0;
      return character === '0' ? 'indefinite' : 'length';
    }
    this.declared = this.declared * 10 + Number(character);
    if (--this.digitsLeft > 0) return 'length';
    this.blockEnd = this.length + this.declared;
    return this.declared > 0 ? 'definite' : 'text';
  }
}
