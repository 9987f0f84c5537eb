import type { Gateware } from 'benchgate/app';

/** From an in endpoint to the out endpoint that echoes it. */
const ECHO = 0x20;
const COUNTING_PIPE = 0xbf;

/** A loopback design to try the tools on. Pipe 0xbf has no in endpoint behind it, and counts in 32-bit words. */
export default function createLoopback(): Gateware {
  const wires = new Map<number, number>();
  const triggers = new Map<number, number>();
  const registers = new Map<number, number>();
  const pipes = new Map<number, Uint8Array>();
  let count = 0;
  return {
    wireIn: (address, value) => void wires.set(address + ECHO, value),
    wireOut: (address) => wires.get(address) ?? 0,
    triggerIn: (address, bit) =>
      void triggers.set(address + ECHO, (triggers.get(address + ECHO) ?? 0) | (1 << bit)),
    triggerOut(address) {
      const fired = triggers.get(address) ?? 0;
      triggers.delete(address);
      return fired;
    },
    writeRegister: (address, value) => void registers.set(address, value),
    readRegister: (address) => registers.get(address) ?? 0,
    pipeIn: (address, data) =>
      void pipes.set(address + ECHO, Buffer.concat([pipes.get(address + ECHO) ?? Buffer.of(), data])),
    pipeOut(address, data) {
      if (address === COUNTING_PIPE) {
        const words = new DataView(data.buffer, data.byteOffset, data.length);
        for (let at = 0; at < data.length; at += 4) words.setUint32(at, count++, true);
        return;
      }
      const waiting = pipes.get(address) ?? Buffer.of();
      data.set(waiting.subarray(0, data.length));
      pipes.set(address, waiting.subarray(data.length));
    },
  };
}
