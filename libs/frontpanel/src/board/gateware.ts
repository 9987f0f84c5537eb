import type { AxiBus } from './board.js';

/**
 * A model of an FPGA design, as its endpoints show it. What it leaves out ignores writes and reads as zero.
 * A package's `simulation` module exports, as its default, a function that makes a freshly configured one.
 */
export interface Gateware {
  /** Called for each wire that an update changed. All start at zero. */
  wireIn?(address: number, value: number): void;
  wireOut?(address: number): number;
  triggerIn?(address: number, bit: number): void;
  /** The bits that fired since the last call for this address. */
  triggerOut?(address: number): number;
  pipeIn?(address: number, data: Uint8Array): void;
  /** Fills `data`, which arrives zeroed. */
  pipeOut?(address: number, data: Uint8Array): void;
  writeRegister?(address: number, value: number): void;
  readRegister?(address: number): number;
  /** With this, the design has an AXI data port and the board is a GEN3 one. */
  axi?: AxiGateware;
}

/** Addresses count bytes. A bulk transfer on AXI-Lite arrives word by word. */
export interface AxiGateware {
  writeLite?(address: number, value: number): void;
  readLite?(address: number): number;
  writeFull?(address: number, data: Uint8Array): void;
  /** Fills `data`, which arrives zeroed. */
  readFull?(address: number, data: Uint8Array): void;
  streamIn?(data: Uint8Array): void;
  /** Fills `data`, which arrives zeroed. */
  streamOut?(data: Uint8Array): void;
  reset?(bus: AxiBus): void;
}
