import { promisify } from 'node:util';
import koffi from 'koffi';
import { messageOf } from '#contracts/errors';

/** An opaque pointer of the SDK's. */
export type Handle = bigint;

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

type Type = Parameters<typeof koffi.sizeof>[0];

export type NativeLibrary = ReturnType<typeof loadNativeLibrary>;

/** Binds SDK 5. Functions that wait for the board run on a worker thread; the rest read host memory. */
// eslint-disable-next-line @typescript-eslint/explicit-module-boundary-types -- the table below is the type
export function loadNativeLibrary(path = defaultPath()) {
  try {
    return bind(koffi.load(path));
  } catch (error) {
    throw new Error(
      `Cannot use the FrontPanel library ${path}: ${messageOf(error)}. ` +
        "Install Opal Kelly's SDK 5, and set BENCHGATE_FRONTPANEL_LIB to its library file.",
      { cause: error },
    );
  }
}

function defaultPath(): string {
  return process.env.BENCHGATE_FRONTPANEL_LIB || (FILE_NAMES[process.platform] ?? 'libokFrontPanel.so');
}

function bind(library: ReturnType<typeof koffi.load>) {
  const declare = (name: string, result: Type, ...parameters: Type[]) =>
    library.func('__stdcall', name, result, parameters);
  const pointer = 'void *';
  const outWord = koffi.out(koffi.pointer('uint32_t'));
  // Most functions take the board's handle first, and give a number.
  const getter = (name: string, result: Type, ...parameters: Type[]) =>
    declare(`okFrontPanel_${name}`, result, pointer, ...parameters) as (
      board: Handle,
      ...args: unknown[]
    ) => number;
  const transaction = (name: string, result: Type, ...parameters: Type[]) =>
    promisify(declare(`okFrontPanel_${name}`, result, pointer, ...parameters).async) as (
      board: Handle,
      ...args: unknown[]
    ) => Promise<number>;

  return {
    devices: {
      construct: declare('okFrontPanelDevices_Construct', pointer, 'str', koffi.out('void **')) as (
        realm: string,
        error: [Handle | null],
      ) => Handle | null,
      count: declare('okFrontPanelDevices_GetCount', 'int', pointer) as (list: Handle) => number,
      serial: declare('okFrontPanelDevices_GetSerial', 'void', pointer, 'int', pointer) as (
        list: Handle,
        index: number,
        serial: Buffer,
      ) => void,
      open: promisify(declare('okFrontPanelDevices_Open', pointer, pointer, 'str').async) as (
        list: Handle,
        serial: string,
      ) => Promise<Handle | null>,
      destruct: declare('okFrontPanelDevices_Destruct', 'void', pointer) as (list: Handle) => void,
    },
    errors: {
      message: declare('okError_GetMessage', 'str', pointer) as (error: Handle) => string,
      free: declare('okError_Free', 'void', pointer) as (error: Handle) => void,
    },
    sensors: {
      construct: declare('okDeviceSensors_Construct', pointer) as () => Handle,
      count: declare('okDeviceSensors_GetSensorCount', 'int', pointer) as (set: Handle) => number,
      at: declare('okDeviceSensors_GetSensor', SENSOR, pointer, 'int') as (
        set: Handle,
        index: number,
      ) => RawSensor,
      destruct: declare('okDeviceSensors_Destruct', 'void', pointer) as (set: Handle) => void,
    },
    host: {
      SetWireInValue: getter('SetWireInValue', 'int', 'int', 'ulong', 'ulong'),
      GetWireInValue: getter('GetWireInValue', 'int', 'int', outWord),
      GetWireOutValue: getter('GetWireOutValue', 'ulong', 'int'),
      GetTriggerOutVector: getter('GetTriggerOutVector', 'uint32_t', 'int'),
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
      GetDeviceSensors: transaction('GetDeviceSensors', 'int', pointer),
      ConfigureFPGAFromMemory: transaction('ConfigureFPGAFromMemory', 'int', pointer, 'ulong'),
      UpdateWireIns: transaction('UpdateWireIns', 'int'),
      UpdateWireOuts: transaction('UpdateWireOuts', 'int'),
      ActivateTriggerIn: transaction('ActivateTriggerIn', 'int', 'int', 'int'),
      UpdateTriggerOuts: transaction('UpdateTriggerOuts', 'int'),
      WriteToPipeIn: transaction('WriteToPipeIn', 'long', 'int', 'long', pointer),
      ReadFromPipeOut: transaction('ReadFromPipeOut', 'long', 'int', 'long', pointer),
      WriteToBlockPipeIn: transaction('WriteToBlockPipeIn', 'long', 'int', 'int', 'long', pointer),
      ReadFromBlockPipeOut: transaction('ReadFromBlockPipeOut', 'long', 'int', 'int', 'long', pointer),
      WriteRegister: transaction('WriteRegister', 'int', 'uint32_t', 'uint32_t'),
      ReadRegister: transaction('ReadRegister', 'int', 'uint32_t', outWord),
      Close: transaction('Close', 'void'),
      Destruct: transaction('Destruct', 'void'),
    },
  };
}
