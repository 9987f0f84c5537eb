import { appendFileSync } from 'node:fs';
import type { AxiBus, AxiTransfer, Bank, Board, DeviceInfo, Sensor } from './board.js';
import { bankOf } from './endpoints.js';
import { FrontPanelError } from './frontpanel-error.js';
import type { AxiGateware, Gateware } from './gateware.js';
import { readFromModel, writeToModel } from './simulated-axi.js';

export interface SimulatedBoardOptions {
  serial: string;
  createGateware: () => Gateware;
  /** Gains one JSON line for each operation that changes the board. */
  logFile?: string;
}

const CLASSIC_PRODUCT = { productName: 'XEM7310-A75', productID: 43, interfaceType: 'USB3' } as const;
// The SDK's number for this product is not known.
const AXI_PRODUCT = { productName: 'SZG-HUB1450-AU10P', productID: 0, interfaceType: 'GEN3' } as const;

/** A board that starts configured, as one with a design in its flash does. */
export class SimulatedBoard implements Board {
  readonly info: DeviceInfo;
  readonly initialWireIns: Bank = bankOf('wire-in', () => 0);
  private wireIns = this.initialWireIns;
  /** Undefined while the FPGA is blank. */
  private gateware: Gateware | undefined;
  private open = true;

  constructor(private readonly options: SimulatedBoardOptions) {
    this.gateware = options.createGateware();
    this.info = {
      deviceID: 'Simulated board',
      serialNumber: options.serial,
      ...(this.gateware.axi ? AXI_PRODUCT : CLASSIC_PRODUCT),
      usbSpeed: 'super',
      wireWidth: 32,
      triggerWidth: 32,
    };
  }

  /** Any bytes stand for the modelled design. */
  configure(bitstream: Uint8Array): Promise<void> {
    return this.onBoard('ConfigureFPGAFromMemory', () => {
      this.record({ op: 'configure', length: bitstream.length });
      this.wireIns = this.initialWireIns;
      this.gateware = bitstream.length > 0 ? this.options.createGateware() : undefined;
      if (!this.gateware) throw new FrontPanelError('ConfigureFPGAFromMemory', 'DoneNotHigh');
    });
  }

  isFrontPanelEnabled(): Promise<boolean> {
    return this.onBoard('IsFrontPanelEnabled', () => this.gateware !== undefined);
  }

  writeWireIns(values: Bank): Promise<void> {
    return this.onGateware('UpdateWireIns', (gateware) => {
      const changed = values.flatMap((value, address) =>
        value === this.wireIns[address] ? [] : [{ address, value }],
      );
      this.record({ op: 'wireIns', changed });
      this.wireIns = values;
      for (const { address, value } of changed) gateware.wireIn?.(address, value);
    });
  }

  readWireOuts(): Promise<Bank> {
    return this.onGateware('UpdateWireOuts', (gateware) =>
      bankOf('wire-out', (address) => (gateware.wireOut?.(address) ?? 0) >>> 0),
    );
  }

  activateTriggerIn(address: number, bit: number): Promise<void> {
    return this.onGateware('ActivateTriggerIn', (gateware) => {
      this.record({ op: 'trigger', address, bit });
      gateware.triggerIn?.(address, bit);
    });
  }

  readTriggerOuts(): Promise<Bank> {
    return this.onGateware('UpdateTriggerOuts', (gateware) =>
      bankOf('trigger-out', (address) => (gateware.triggerOut?.(address) ?? 0) >>> 0),
    );
  }

  writePipe(address: number, data: Uint8Array): Promise<number> {
    return this.onGateware('WriteToPipeIn', (gateware) => {
      this.record({ op: 'pipe', address, length: data.length });
      gateware.pipeIn?.(address, data.slice());
      return data.length;
    });
  }

  readPipe(address: number, data: Uint8Array): Promise<number> {
    return this.onGateware('ReadFromPipeOut', (gateware) => {
      data.fill(0);
      gateware.pipeOut?.(address, data);
      return data.length;
    });
  }

  writeRegister(address: number, value: number): Promise<void> {
    return this.onGateware('WriteRegister', (gateware) => {
      this.record({ op: 'register', address, value });
      gateware.writeRegister?.(address, value);
    });
  }

  readRegister(address: number): Promise<number> {
    return this.onGateware('ReadRegister', (gateware) => (gateware.readRegister?.(address) ?? 0) >>> 0);
  }

  findAxiPort(): Promise<void> {
    return this.onAxi('Getting the AXI data port', () => undefined);
  }

  writeAxiWord(address: number, value: number): Promise<void> {
    return this.onAxi('AXILite_Write', (axi) => {
      this.record({ op: 'axiWord', address, value });
      axi.writeLite?.(address, value);
    });
  }

  readAxiWord(address: number): Promise<number> {
    return this.onAxi('AXILite_Read', (axi) => (axi.readLite?.(address) ?? 0) >>> 0);
  }

  writeAxi(transfer: AxiTransfer): Promise<number> {
    const { data, ...target } = transfer;
    return this.onAxi(`AXI${target.bus}_Write`, (axi) => {
      this.record({ op: 'axi', ...target, length: data.length });
      writeToModel(axi, transfer);
      return data.length;
    });
  }

  readAxi(transfer: AxiTransfer): Promise<number> {
    return this.onAxi(`AXI${transfer.bus}_Read`, (axi) => {
      readFromModel(axi, transfer);
      return transfer.data.length;
    });
  }

  resetAxi(bus: AxiBus): Promise<void> {
    return this.onAxi(`AXI${bus}_Reset`, (axi) => {
      this.record({ op: 'axiReset', bus });
      axi.reset?.(bus);
    });
  }

  readSettings(): Promise<undefined> {
    return this.onBoard('GetDeviceSettings', () => undefined);
  }

  readSensors(): Promise<Sensor[]> {
    const scale = { type: 'temperature', min: -256, max: 255, step: 0.0625 } as const;
    return this.onBoard('GetDeviceSensors', () => [
      { name: 'FPGA Temp', description: 'Simulated, and constant', ...scale, value: 40 },
    ]);
  }

  close(): Promise<void> {
    this.open = false;
    return Promise.resolve();
  }

  private onBoard<T>(operation: string, run: () => T): Promise<T> {
    return Promise.try(() => {
      if (!this.open) throw new FrontPanelError(operation, 'DeviceNotOpen');
      return run();
    });
  }

  private onGateware<T>(operation: string, run: (gateware: Gateware) => T): Promise<T> {
    return this.onBoard(operation, () => {
      if (!this.gateware) throw new FrontPanelError(operation, 'UnsupportedFeature');
      return run(this.gateware);
    });
  }

  private onAxi<T>(operation: string, run: (axi: AxiGateware) => T): Promise<T> {
    return this.onGateware(operation, ({ axi }) => {
      if (!axi) throw new FrontPanelError(operation, 'UnsupportedFeature', 'the gateware has no "axi" model');
      return run(axi);
    });
  }

  private record(change: object): void {
    if (this.options.logFile) appendFileSync(this.options.logFile, `${JSON.stringify(change)}\n`);
  }
}
