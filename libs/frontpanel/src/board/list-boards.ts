import type { Handle } from './native-exports.js';
import type { NativeLibrary } from './native-library.js';

const SERIAL_BYTES = 11;

/** The serial numbers that the SDK sees. It opens none of the boards. An empty realm is the SDK's default. */
export function listBoards(sdk: NativeLibrary, realm = ''): Promise<string[]> {
  return withBoardList(sdk, realm, (serials) => serials);
}

/** `list` is good only until `use` has settled. */
export async function withBoardList<T>(
  sdk: NativeLibrary,
  realm: string,
  use: (serials: string[], list: Handle) => T | Promise<T>,
): Promise<T> {
  const list = constructList(sdk, realm);
  try {
    return await use(serialsIn(sdk, list), list);
  } finally {
    sdk.devices.destruct(list);
  }
}

function constructList(sdk: NativeLibrary, realm: string): Handle {
  const failure: [Handle | null] = [null];
  const list = sdk.devices.construct(realm, failure);
  if (list) return list;
  const [error] = failure;
  const reason = error ? sdk.errors.message(error) : 'it gave no reason';
  if (error) sdk.errors.free(error);
  throw new Error(`The FrontPanel SDK cannot list boards: ${reason}`);
}

function serialsIn(sdk: NativeLibrary, list: Handle): string[] {
  return Array.from({ length: sdk.devices.count(list) }, (_, index) => {
    const serial = Buffer.alloc(SERIAL_BYTES + 1);
    sdk.devices.serial(list, index, serial);
    return serial.toString('latin1', 0, serial.indexOf(0));
  });
}
