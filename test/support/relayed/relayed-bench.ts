import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { stringify } from 'yaml';
import { ROOT } from '../command.ts';
import { TestBench, type Lab } from '../lab.ts';
import { until } from '../scratch.ts';

export const FIXTURES = {
  command: process.execPath,
  args: [`${ROOT}test/support/relayed/fixture-process.ts`],
};

/** A bench of `mcp:` devices, which have no simulated board to keep a log. */
export class RelayedBench extends TestBench {
  static async add(lab: Lab, name: string, devices: object[], env = {}): Promise<RelayedBench> {
    const bench = new RelayedBench(lab, name);
    bench.env = env;
    bench.configure(devices);
    await bench.start(['--join', (await lab.rest('POST /benches', { bench: name })).joinToken]);
    return bench;
  }

  override configure(devices: object[]): void {
    writeFileSync(join(this.folder, 'bench.yaml'), stringify({ name: this.name, devices }));
  }

  async device(name: string): Promise<any> {
    return (await this.status()).devices.find((device: any) => device.name === name);
  }

  deviceIs(name: string, state: string): Promise<unknown> {
    return until(`${name} to be ${state}`, async () => (await this.device(name)).state === state);
  }
}
