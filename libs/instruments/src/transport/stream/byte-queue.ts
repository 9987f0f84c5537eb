/** Bytes in the chunks they arrived in, so that a large payload passes through without a copy. */
export class ByteQueue {
  private chunks: Buffer[] = [];
  private head = 0;
  private size = 0;

  constructor(chunks: Buffer[] = []) {
    for (const chunk of chunks) this.push(chunk);
  }

  get length(): number {
    return this.size;
  }

  /** The oldest chunk, which stays queued. */
  get first(): Buffer | undefined {
    return this.chunks[this.head];
  }

  push(chunk: Buffer): void {
    if (chunk.length === 0) return;
    this.chunks.push(chunk);
    this.size += chunk.length;
  }

  /** Removes up to `count` bytes, as views of their chunks. */
  take(count = this.size): Buffer[] {
    const taken: Buffer[] = [];
    for (let left = count, chunk = this.first; left > 0 && chunk; chunk = this.first) {
      const part = chunk.subarray(0, left);
      if (part.length < chunk.length) this.chunks[this.head] = chunk.subarray(left);
      else this.head++;
      taken.push(part);
      left -= part.length;
      this.size -= part.length;
    }
    // Shifting chunk by chunk would take quadratic time.
    if (this.head * 2 >= this.chunks.length) {
      this.chunks = this.chunks.slice(this.head);
      this.head = 0;
    }
    return taken;
  }

  /** Removes exactly `count` bytes, as a copy. */
  read(count: number): Buffer {
    if (count > this.size) throw new Error('A message is shorter than its protocol requires.');
    return Buffer.concat(this.take(count));
  }
}

export function lengthOf(chunks: Buffer[]): number {
  return chunks.reduce((sum, chunk) => sum + chunk.length, 0);
}
