import type { AxiFunctions } from './bind-axi.js';
import type { AxiBus, AxiTransfer } from './board.js';
import type { NativeLibrary } from './native-library.js';
import type { NativePorts } from './native-ports.js';

/** Turns AXI transactions into the SDK's calls. Its caller runs them one at a time. */
export class NativeAxi {
  constructor(
    private readonly sdk: NativeLibrary,
    private readonly ports: NativePorts,
  ) {}

  async writeWord(address: number, value: number, timeoutMs?: number): Promise<void> {
    const { suffix, timeout } = timed(timeoutMs);
    await this.transact('Lite', `AXILite_Write${suffix}`, address, value, ...timeout);
  }

  async readWord(address: number, timeoutMs?: number): Promise<number> {
    const { suffix, timeout } = timed(timeoutMs);
    const value: [number] = [0];
    await this.transact('Lite', `AXILite_Read${suffix}`, address, value, ...timeout);
    return value[0];
  }

  async transfer(way: 'Read' | 'Write', transfer: AxiTransfer): Promise<number> {
    const { bus, data } = transfer;
    // The SDK fills in a byte count and, for some writes, a transaction count after it.
    const counts = new BigUint64Array(2);
    if (bus === 'Full') {
      await this.transact(bus, `AXIFull_${way}`, transfer.address, data, data.length, counts);
    } else {
      const { suffix, timeout } = timed(transfer.timeoutMs);
      await (bus === 'Lite'
        ? this.transact(
            bus,
            `AXILite_${way}Bulk${suffix}`,
            transfer.address,
            data,
            data.length / 4,
            ...timeout,
            counts,
          )
        : this.transact(bus, `AXIStream_${way}${suffix}`, data, data.length, ...timeout, counts));
    }
    return Number(counts[0]);
  }

  reset(bus: AxiBus): Promise<void> {
    return this.transact(bus, `AXI${bus}_Reset`);
  }

  private async transact(bus: AxiBus, name: keyof AxiFunctions['bus'], ...args: unknown[]): Promise<void> {
    const handle = await this.ports.axiBus(bus);
    this.sdk.check(name, await this.ports.axiFunctions.bus[name](handle, ...args));
  }
}

function timed(timeoutMs?: number): { suffix: '' | 'Ex'; timeout: number[] } {
  return timeoutMs === undefined ? { suffix: '', timeout: [] } : { suffix: 'Ex', timeout: [timeoutMs] };
}
