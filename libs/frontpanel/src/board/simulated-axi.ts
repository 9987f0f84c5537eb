import type { AxiTransfer } from './board.js';
import type { AxiGateware } from './gateware.js';

export function writeToModel(axi: AxiGateware, transfer: AxiTransfer): void {
  const { bus, data } = transfer;
  if (bus === 'Stream') axi.streamIn?.(data.slice());
  else if (bus === 'Full') axi.writeFull?.(transfer.address, data.slice());
  else wordsOf(data).forEach((word, index) => axi.writeLite?.(transfer.address + 4 * index, word));
}

export function readFromModel(axi: AxiGateware, transfer: AxiTransfer): void {
  const { bus, data } = transfer;
  data.fill(0);
  if (bus === 'Stream') axi.streamOut?.(data);
  else if (bus === 'Full') axi.readFull?.(transfer.address, data);
  else {
    const words = wordsOf(data);
    words.set(words.map((_, index) => axi.readLite?.(transfer.address + 4 * index) ?? 0));
  }
}

function wordsOf(data: Uint8Array): Uint32Array {
  return new Uint32Array(data.buffer, data.byteOffset, data.length / 4);
}
