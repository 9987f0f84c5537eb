import type { Bank, Board } from './board.js';
import { type Bytes, viewBytes } from './bytes.js';
import { checkAddress, checkMoved, checkTransfer, checkTriggerBit, checkWord, hex } from './endpoints.js';

/**
 * The vendor's classic data port, on any board. Every argument is checked here, because the SDK's getters
 * answer 0 to a bad one. The synchronous methods touch only the host's copies.
 */
export class DataPort {
  private wireIns: number[] = [];
  private sentWireIns: Bank = [];
  private wireOuts: Bank = [];
  private triggerOuts: Bank = [];

  constructor(private readonly board: Board) {
    this.forgetHostState();
  }

  /** The copies describe one design, and must not outlive it. */
  forgetHostState(): void {
    this.sentWireIns = this.board.initialWireIns;
    this.wireIns = [...this.sentWireIns];
    this.wireOuts = this.triggerOuts = [];
  }

  setWireInValue(address: number, value: number, mask = 0xffffffff): void {
    const kept = this.getWireInValue(address) & ~checkWord(mask);
    this.wireIns[checkAddress('wire-in', address)] = (kept | (checkWord(value) & mask)) >>> 0;
  }

  getWireInValue(address: number): number {
    return this.wireIns[checkAddress('wire-in', address)] ?? 0;
  }

  /** If it fails, the unsent values are dropped, so that they cannot ride along with a later update. */
  async updateWireIns(): Promise<void> {
    const values = [...this.wireIns];
    try {
      await this.board.writeWireIns(values);
      this.sentWireIns = values;
    } catch (error) {
      this.wireIns = [...this.sentWireIns];
      throw error;
    }
  }

  async updateWireOuts(): Promise<void> {
    this.wireOuts = await this.board.readWireOuts();
  }

  getWireOutValue(address: number): number {
    return this.wireOuts[checkAddress('wire-out', address)] ?? 0;
  }

  async activateTriggerIn(address: number, bit: number): Promise<void> {
    checkAddress('trigger-in', address);
    checkTriggerBit(this.board.info, bit);
    await this.board.activateTriggerIn(address, bit);
  }

  async updateTriggerOuts(): Promise<void> {
    this.triggerOuts = await this.board.readTriggerOuts();
  }

  getTriggerOutVector(address: number): number {
    return this.triggerOuts[checkAddress('trigger-out', address)] ?? 0;
  }

  isTriggered(address: number, mask: number): boolean {
    return (this.getTriggerOutVector(address) & checkWord(mask)) !== 0;
  }

  writeToPipeIn(address: number, data: Bytes): Promise<number> {
    return this.transfer('pipe-in', address, data);
  }

  readFromPipeOut(address: number, buffer: Bytes): Promise<number> {
    return this.transfer('pipe-out', address, buffer);
  }

  writeToBlockPipeIn(address: number, blockSize: number, data: Bytes): Promise<number> {
    return this.transfer('pipe-in', address, data, blockSize);
  }

  readFromBlockPipeOut(address: number, blockSize: number, buffer: Bytes): Promise<number> {
    return this.transfer('pipe-out', address, buffer, blockSize);
  }

  async writeRegister(address: number, value: number): Promise<void> {
    await this.board.writeRegister(checkWord(address), checkWord(value));
  }

  async readRegister(address: number): Promise<number> {
    return this.board.readRegister(checkWord(address));
  }

  private async transfer(kind: 'pipe-in' | 'pipe-out', address: number, data: Bytes, blockSize?: number) {
    const bytes = viewBytes(data);
    checkAddress(kind, address);
    checkTransfer(this.board.info, bytes.length, blockSize);
    const moved = await this.board[kind === 'pipe-in' ? 'writePipe' : 'readPipe'](address, bytes, blockSize);
    return checkMoved(`A transfer on ${kind} ${hex(address)}`, moved, bytes.length);
  }
}
