import { type NativeExports, OUT_HANDLE, OUT_WORD, POINTER } from './native-exports.js';

const GET_PORT = 'okFrontPanel_GetFPGADataPortClassic';

export type ClassicFunctions = ReturnType<typeof bindClassic>;

/** SDK 5 has these on the board's handle. SDK 6 has them, with the same arguments, on a port's. */
// eslint-disable-next-line @typescript-eslint/explicit-module-boundary-types -- the table below is the type
export function bindClassic(exports: NativeExports) {
  const getPort = exports.has(GET_PORT) ? exports.transaction(GET_PORT, 'int', OUT_HANDLE) : undefined;
  const prefix = getPort ? 'okFPGADataPortClassic_' : 'okFrontPanel_';
  const hostCall: NativeExports['hostCall'] = (name, ...types) => exports.hostCall(prefix + name, ...types);
  const transaction = (...[name, ...types]: Parameters<NativeExports['transaction']>) =>
    exports.transaction(prefix + name, ...types);

  return {
    getPort,
    host: {
      SetWireInValue: hostCall('SetWireInValue', 'int', 'int', 'ulong', 'ulong'),
      GetWireInValue: hostCall('GetWireInValue', 'int', 'int', OUT_WORD),
      GetWireOutValue: hostCall('GetWireOutValue', 'ulong', 'int'),
      GetTriggerOutVector: hostCall('GetTriggerOutVector', 'uint32_t', 'int'),
    },
    port: {
      UpdateWireIns: transaction('UpdateWireIns', 'int'),
      UpdateWireOuts: transaction('UpdateWireOuts', 'int'),
      ActivateTriggerIn: transaction('ActivateTriggerIn', 'int', 'int', 'int'),
      UpdateTriggerOuts: transaction('UpdateTriggerOuts', 'int'),
      WriteToPipeIn: transaction('WriteToPipeIn', 'long', 'int', 'long', POINTER),
      ReadFromPipeOut: transaction('ReadFromPipeOut', 'long', 'int', 'long', POINTER),
      WriteToBlockPipeIn: transaction('WriteToBlockPipeIn', 'long', 'int', 'int', 'long', POINTER),
      ReadFromBlockPipeOut: transaction('ReadFromBlockPipeOut', 'long', 'int', 'int', 'long', POINTER),
      WriteRegister: transaction('WriteRegister', 'int', 'uint32_t', 'uint32_t'),
      ReadRegister: transaction('ReadRegister', 'int', 'uint32_t', OUT_WORD),
    },
  };
}
