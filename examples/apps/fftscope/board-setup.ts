import { readFileSync } from 'node:fs';
import type { IDeviceInfo, IDeviceSettings } from 'benchgate/app';

/** What depends on a board's pods and bitstream, and has no endpoint. */
export interface BoardSetup {
  /** In Hz, for the DAC and the ADC alike. */
  sampleRate: number;
  adcBits: 12 | 14;
  /** Relative to the app's folder. */
  bitfile?: string;
}

/** There is no default: a guessed rate or width would make every reading wrong, and look right. */
export function readBoardSetup(
  path: string,
  { serialNumber, deviceID }: Pick<IDeviceInfo, 'serialNumber' | 'deviceID'>,
): BoardSetup {
  const boards = new Map<string, unknown>(Object.entries(readJson(path)));
  const setup = boards.get(serialNumber) ?? boards.get(deviceID);
  if (isBoardSetup(setup)) return setup;
  throw new Error(
    `${path} has no usable entry for this board. It needs one such as "${serialNumber}": ` +
      '{ "sampleRate": 125000000, "adcBits": 14 }, with the rate of its bitstream in Hz, and 12 or 14 bits.',
  );
}

function readJson(path: string): object {
  try {
    return { ...(JSON.parse(new TextDecoder().decode(readFileSync(path))) as object) };
  } catch (cause) {
    throw new Error(`${path} must be plain JSON, without comments: ${String(cause)}`, { cause });
  }
}

function isBoardSetup(entry: unknown): entry is BoardSetup {
  const { sampleRate, adcBits, bitfile = '', ...unknownKeys } = (entry ?? {}) as Record<string, unknown>;
  return (
    typeof sampleRate === 'number' &&
    sampleRate > 0 &&
    (adcBits === 12 || adcBits === 14) &&
    typeof bitfile === 'string' &&
    Object.keys(unknownKeys).length === 0
  );
}

/** The bitstream drives both ports, and can damage a pod that it was not built for. An empty port is safe. */
export async function assertRightPods(
  settings: IDeviceSettings | undefined,
  { adcBits }: BoardSetup,
): Promise<void> {
  const wanted = { A: 'DAC', B: adcBits === 14 ? 'LTC2268' : 'LTC2264' };
  for (const [index, [port, part]] of Object.entries(wanted).entries()) {
    const model = String((await settings?.getValue(`SYZYGY${index}_PRODUCT_MODEL`)) ?? '');
    if (model && !model.includes(part))
      throw new Error(
        `Port ${port} has a ${model}, and needs a pod with "${part}" in its name. No bitstream was loaded.`,
      );
  }
}
