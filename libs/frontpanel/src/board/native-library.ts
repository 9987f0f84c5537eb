import koffi from 'koffi';
import { messageOf } from '#contracts/errors';
import { bindAxi } from './bind-axi.js';
import { bindClassic } from './bind-classic.js';
import { FrontPanelError, isKnownCode } from './frontpanel-error.js';
import { type Handle, NativeExports, OUT_HANDLE, POINTER } from './native-exports.js';

const FILE_NAMES: Partial<Record<NodeJS.Platform, string>> = {
  win32: 'okFrontPanel.dll',
  darwin: 'libokFrontPanel.dylib',
};

const text = (bytes: number) => koffi.array('char', bytes, 'String');

// The first 224 bytes of okTDeviceInfo. The SDK accepts only sizes that some version of the struct had.
const DEVICE_INFO = koffi.struct({
  deviceID: text(33),
  serialNumber: text(11),
  productName: text(128),
  productID: 'int',
  deviceInterface: 'int',
  usbSpeed: 'int',
  versions: koffi.array('int', 4),
  flags: koffi.array('uint8_t', 3),
  wireWidth: 'int',
  triggerWidth: 'int',
  otherWidths: koffi.array('int', 3),
});
export const DEVICE_INFO_BYTES = koffi.sizeof(DEVICE_INFO);
export type RawDeviceInfo = Record<'deviceID' | 'serialNumber' | 'productName', string> &
  Record<'productID' | 'deviceInterface' | 'usbSpeed' | 'wireWidth' | 'triggerWidth', number>;

const SENSOR = koffi.struct({
  id: 'int',
  type: 'int',
  name: text(64),
  description: text(256),
  min: 'double',
  max: 'double',
  step: 'double',
  value: 'double',
});
type RawSensor = Record<'name' | 'description', string> &
  Record<'type' | 'min' | 'max' | 'step' | 'value', number>;

export type NativeLibrary = ReturnType<typeof loadNativeLibrary>;

/** Binds SDK 5 or SDK 6, whichever the library's exports show it to be. */
// eslint-disable-next-line @typescript-eslint/explicit-module-boundary-types -- the table below is the type
export function loadNativeLibrary(path = defaultPath()) {
  try {
    return bind(new NativeExports(path), path);
  } catch (error) {
    throw new Error(
      `Cannot use the FrontPanel library ${path}: ${messageOf(error)}. ` +
        "Install Opal Kelly's SDK 5 or 6 and any library that it lacks, and set BENCHGATE_FRONTPANEL_LIB to its library file.",
      { cause: error },
    );
  }
}

function defaultPath(): string {
  return process.env.BENCHGATE_FRONTPANEL_LIB || (FILE_NAMES[process.platform] ?? 'libokFrontPanel.so');
}

function bind(exports: NativeExports, path: string) {
  const declare = exports.declare.bind(exports);
  const transaction = (...[name, ...types]: Parameters<NativeExports['transaction']>) =>
    exports.transaction(`okFrontPanel_${name}`, ...types);
  const describe = exports.has('okFrontPanel_GetErrorMessage')
    ? (declare('okFrontPanel_GetErrorMessage', 'str', 'int') as (code: number) => string | null)
    : undefined;

  return {
    path,
    version: declare('okFrontPanel_GetAPIVersionString', 'str')() as string,
    /** Passes on a result that is no error. The library itself explains the codes that are newer than SDK 5.3. */
    check(operation: string, result: number): number {
      if (result >= 0) return result;
      throw new FrontPanelError(operation, result, (!isKnownCode(result) && describe?.(result)) || undefined);
    },
    devices: {
      construct: declare('okFrontPanelDevices_Construct', POINTER, 'str', OUT_HANDLE) as (
        realm: string,
        error: [Handle | null],
      ) => Handle | null,
      count: declare('okFrontPanelDevices_GetCount', 'int', POINTER) as (list: Handle) => number,
      serial: declare('okFrontPanelDevices_GetSerial', 'void', POINTER, 'int', POINTER) as (
        list: Handle,
        index: number,
        serial: Buffer,
      ) => void,
      open: exports.transaction<Handle | null>('okFrontPanelDevices_Open', POINTER, 'str'),
      destruct: declare('okFrontPanelDevices_Destruct', 'void', POINTER) as (list: Handle) => void,
    },
    errors: {
      message: declare('okError_GetMessage', 'str', POINTER) as (error: Handle) => string,
      free: declare('okError_Free', 'void', POINTER) as (error: Handle) => void,
    },
    sensors: {
      construct: declare('okDeviceSensors_Construct', POINTER) as () => Handle,
      count: declare('okDeviceSensors_GetSensorCount', 'int', POINTER) as (set: Handle) => number,
      at: declare('okDeviceSensors_GetSensor', SENSOR, POINTER, 'int') as (
        set: Handle,
        index: number,
      ) => RawSensor,
      destruct: declare('okDeviceSensors_Destruct', 'void', POINTER) as (set: Handle) => void,
    },
    board: {
      IsOpen: transaction('IsOpen', 'int'),
      IsFrontPanelEnabled: transaction('IsFrontPanelEnabled', 'int'),
      GetDeviceInfoWithSize: transaction(
        'GetDeviceInfoWithSize',
        'int',
        koffi.out(koffi.pointer(DEVICE_INFO)),
        'uint',
      ),
      GetDeviceSensors: transaction('GetDeviceSensors', 'int', POINTER),
      ConfigureFPGAFromMemory: transaction('ConfigureFPGAFromMemory', 'int', POINTER, 'ulong'),
      Close: transaction('Close', 'void'),
      Destruct: transaction('Destruct', 'void'),
    },
    classic: bindClassic(exports),
    axi: bindAxi(exports),
    exports,
  };
}
