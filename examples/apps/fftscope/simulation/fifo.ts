/** Like the FPGA's, it keeps what nobody has read, drops what does not fit, and pads a read with zeros. */
export class Fifo {
  private readonly capacity: number;
  private bytes = Buffer.alloc(0);

  constructor(capacity: number) {
    this.capacity = capacity;
  }

  get isFull(): boolean {
    return this.bytes.length === this.capacity;
  }

  push(data: Uint8Array): void {
    this.bytes = Buffer.concat([this.bytes, data]).subarray(0, this.capacity);
  }

  take(length: number): Buffer {
    const taken = Buffer.alloc(length);
    this.bytes = this.bytes.subarray(this.bytes.copy(taken));
    return taken;
  }

  clear(): void {
    this.bytes = Buffer.alloc(0);
  }
}
