import type { ArtifactDescription, IDevice, ToolContext } from 'benchgate/app';

const INLINE_BYTES = 1024;
/** A long read is made in transfers of about this size, so that memory stays flat. */
const TRANSFER_BYTES = 4 * 2 ** 20;
const FIRST = { wireOut: 0x20, triggerOut: 0x60 };

/** A number, or hex as text. */
type Word = number | string;

interface PipeArguments {
  address: Word;
  block_size?: number;
}

/** It knows no design, so it does just what it is asked. Callers run its methods on a WorkQueue. */
export class BringUpDriver {
  private readonly device: IDevice;
  private wireInsAreLost: boolean;
  /** It outlasts its loader's hold, so the next holder needs a way to see it. */
  private loadedSha256?: string;

  constructor(device: IDevice, resuming: boolean) {
    this.device = device;
    this.wireInsAreLost = resuming;
  }

  async describe(): Promise<object> {
    const { device } = this;
    const stored = await device.getDeviceSettings();
    const settings = new Map<string, unknown>();
    for (const key of (await stored?.getKeys()) ?? []) settings.set(key, await stored?.getValue(key));
    return {
      ...(await device.getDeviceInfo()),
      runsFrontPanel: await device.isFrontPanelEnabled(),
      loadedSha256: this.loadedSha256,
      settings: Object.fromEntries(settings),
    };
  }

  async readWireOuts(): Promise<object> {
    const port = await this.device.getFPGADataPortClassic();
    await port.updateWireOuts();
    return Object.fromEntries(
      bank(FIRST.wireOut).map((address) => [hex(address), port.getWireOutValue(address)]),
    );
  }

  async setWireIn({
    address,
    value,
    mask = 0xffffffff,
  }: {
    address: Word;
    value: Word;
    mask?: Word;
  }): Promise<object> {
    if (this.wireInsAreLost) {
      this.wireInsAreLost = false;
      throw new Error(
        'Nothing was sent. The app has restarted and forgotten the wire-ins, so the next set_wire_in turns all others to 0.',
      );
    }
    const port = await this.device.getFPGADataPortClassic();
    port.setWireInValue(Number(address), Number(value), Number(mask));
    await port.updateWireIns();
    return word(port.getWireInValue(Number(address)));
  }

  async activateTrigger({ address, bit }: { address: Word; bit: number }): Promise<void> {
    await (await this.device.getFPGADataPortClassic()).activateTriggerIn(Number(address), bit);
  }

  async readTriggers(): Promise<object> {
    const port = await this.device.getFPGADataPortClassic();
    await port.updateTriggerOuts();
    const fired = bank(FIRST.triggerOut).filter((address) => port.getTriggerOutVector(address) !== 0);
    return Object.fromEntries(
      fired.map((address) => [hex(address), bank(0).filter((bit) => port.isTriggered(address, 2 ** bit))]),
    );
  }

  async readRegister({ address }: { address: Word }): Promise<object> {
    return word(await (await this.device.getFPGADataPortClassic()).readRegister(Number(address)));
  }

  async writeRegister({ address, value }: { address: Word; value: Word }): Promise<void> {
    await (await this.device.getFPGADataPortClassic()).writeRegister(Number(address), Number(value));
  }

  async readPipe(
    { length, format, ...pipe }: PipeArguments & { length: number; format?: ArtifactDescription['format'] },
    context: ToolContext,
  ): Promise<object> {
    const sampleBytes = Number(format?.slice(1) ?? 8) / 8;
    if (length % sampleBytes !== 0)
      throw new Error(`Nothing was read: ${length} bytes are no whole number of samples.`);
    if (length <= INLINE_BYTES && !format)
      return {
        hex: Buffer.concat(await Array.fromAsync(this.transfers(pipe, length, context))).toString('hex'),
      };
    const name = `pipe-${hex(Number(pipe.address))}`;
    return context.saveArtifact(this.transfers(pipe, length, context), { name, format });
  }

  async writePipe(
    {
      address,
      block_size: blockSize,
      hex: digits,
      sha256,
    }: PipeArguments & { hex?: string; sha256?: string },
    { readArtifact, signal }: ToolContext,
  ): Promise<object> {
    if ((digits === undefined) === (sha256 === undefined))
      throw new Error('Nothing was sent: give "hex" or "sha256".');
    const data = sha256 === undefined ? Buffer.from(String(digits), 'hex') : await readArtifact(sha256);
    signal.throwIfAborted();
    const port = await this.device.getFPGADataPortClassic();
    const sent = blockSize
      ? port.writeToBlockPipeIn(Number(address), blockSize, data)
      : port.writeToPipeIn(Number(address), data);
    return { bytes: await sent };
  }

  async loadBitstream(
    { sha256 }: { sha256: string },
    { readArtifact, signal }: ToolContext,
  ): Promise<object> {
    const bitstream = await readArtifact(sha256);
    signal.throwIfAborted();
    this.loadedSha256 = undefined;
    await this.device.getFPGAConfiguration().loadConfigurationFromMemory(bitstream);
    this.loadedSha256 = sha256;
    this.wireInsAreLost = false;
    return { sha256, bytes: bitstream.length, runsFrontPanel: await this.device.isFrontPanelEnabled() };
  }

  /** The odd part comes first, so that a length which the link refuses takes nothing from the board. */
  private async *transfers(
    { address, block_size: blockSize }: PipeArguments,
    length: number,
    { progress, signal }: ToolContext,
  ): AsyncGenerator<Uint8Array> {
    const port = await this.device.getFPGADataPortClassic();
    const most = TRANSFER_BYTES - (TRANSFER_BYTES % (blockSize ?? 1));
    const buffer = new Uint8Array(Math.min(length, most));
    for (let done = 0; done < length;) {
      signal.throwIfAborted();
      const part = buffer.subarray(0, (length - done) % most || most);
      done += await (blockSize
        ? port.readFromBlockPipeOut(Number(address), blockSize, part)
        : port.readFromPipeOut(Number(address), part));
      yield part;
      progress({ progress: done, total: length });
    }
  }
}

function bank(first: number): number[] {
  return Array.from({ length: 32 }, (_, index) => first + index);
}

function hex(value: number, digits = 2): string {
  return `0x${value.toString(16).padStart(digits, '0')}`;
}

function word(value: number): object {
  return { value, hex: hex(value, 8) };
}
