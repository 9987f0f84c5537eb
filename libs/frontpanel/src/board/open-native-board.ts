import { type Board, BoardMissingError, type DeviceInfo, INTERFACE_TYPES, USB_SPEEDS } from './board.js';
import { withBoardList } from './list-boards.js';
import { NativeBoard } from './native-board.js';
import type { Handle } from './native-exports.js';
import { DEVICE_INFO_BYTES, type NativeLibrary, type RawDeviceInfo } from './native-library.js';

export interface NativeBoardOptions {
  serial: string;
  /** Called once, before the operation that noticed it rejects. */
  onLost: () => void;
  /** Empty for the SDK's default. */
  realm?: string;
}

/** Opens the board with this serial number, and no other (P8). */
export async function openNativeBoard(sdk: NativeLibrary, options: NativeBoardOptions): Promise<Board> {
  const { serial, realm = '', onLost } = options;
  if (!serial)
    throw new Error('A board needs a serial number: without one the SDK opens whichever it finds.');
  const handle = await openHandle(sdk, realm, serial);
  try {
    const info = await readInfo(sdk, handle);
    if (info.serialNumber !== serial) {
      throw new BoardMissingError(
        `Asked for board ${serial}, the SDK opened ${info.serialNumber}. It was closed untouched.`,
      );
    }
    return await NativeBoard.take(sdk, handle, info, onLost);
  } catch (error) {
    await sdk.board.Destruct(handle);
    throw error;
  }
}

function openHandle(sdk: NativeLibrary, realm: string, serial: string): Promise<Handle> {
  return withBoardList(sdk, realm, async (seen, list) => {
    const handle = await sdk.devices.open(list, serial);
    if (handle) return handle;
    throw new BoardMissingError(
      seen.includes(serial)
        ? `Board ${serial} is connected but does not open. Close any other program that uses it.`
        : `Board ${serial} is not connected (boards seen: ${seen.join(', ') || 'none'}). Check its serial ` +
            "number, cable and power, that no other program holds it, and on Linux the vendor's udev rule.",
    );
  });
}

async function readInfo(sdk: NativeLibrary, handle: Handle): Promise<DeviceInfo> {
  const raw = {} as RawDeviceInfo;
  sdk.check('GetDeviceInfo', await sdk.board.GetDeviceInfoWithSize(handle, raw, DEVICE_INFO_BYTES));
  const { deviceID, serialNumber, productName, productID, wireWidth, triggerWidth } = raw;
  const interfaceType = INTERFACE_TYPES[raw.deviceInterface] ?? 'unknown';
  const usbSpeed = USB_SPEEDS[raw.usbSpeed] ?? 'unknown';
  return { deviceID, serialNumber, productName, productID, interfaceType, usbSpeed, wireWidth, triggerWidth };
}
