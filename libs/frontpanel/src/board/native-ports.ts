import type { AxiFunctions } from './bind-axi.js';
import type { AxiBus } from './board.js';
import { FrontPanelError } from './frontpanel-error.js';
import type { Handle, Transaction } from './native-exports.js';
import type { NativeLibrary } from './native-library.js';

/** The handles of a board's ports. The board owns them, and they last only as long as its design. */
export class NativePorts {
  private readonly borrowed = new Map<'classic' | 'AXI' | AxiBus, Handle>();

  constructor(
    private readonly sdk: NativeLibrary,
    private readonly board: Handle,
  ) {}

  forget(): void {
    this.borrowed.clear();
  }

  async classic(): Promise<Handle> {
    const { getPort } = this.sdk.classic;
    return getPort ? this.port('classic', getPort) : this.board;
  }

  async axi(): Promise<Handle> {
    return this.port('AXI', this.axiFunctions.getPort);
  }

  async axiBus(bus: AxiBus): Promise<Handle> {
    const handle = this.borrowed.get(bus) ?? (await this.axiFunctions.getBus[bus](await this.axi()));
    if (!handle) throw new FrontPanelError(`Using AXI-${bus}`, 'UnsupportedFeature', 'the design lacks it');
    this.borrowed.set(bus, handle);
    return handle;
  }

  get axiFunctions(): AxiFunctions {
    if (this.sdk.axi) return this.sdk.axi;
    const need = `it needs FrontPanel SDK 6, and this is ${this.sdk.version}`;
    throw new FrontPanelError('Getting the AXI data port', 'UnsupportedFeature', need);
  }

  private async port(kind: 'classic' | 'AXI', getPort: Transaction): Promise<Handle> {
    const known = this.borrowed.get(kind);
    if (known) return known;
    const operation = `Getting the ${kind} data port`;
    const found: [Handle | null] = [null];
    this.sdk.check(operation, await getPort(this.board, found));
    // Reading through a null port would give plausible zeros.
    if (!found[0]) throw new FrontPanelError(operation, 'UnsupportedFeature');
    this.borrowed.set(kind, found[0]);
    return found[0];
  }
}
