import {
  type Handle,
  type NativeExports,
  OUT_HANDLE,
  OUT_WORD,
  POINTER,
  type Type,
} from './native-exports.js';

const GET_PORT = 'okFrontPanel_GetFPGADataPortAXI';
const [ADDRESS, COUNT, WORD, TIMEOUT] = ['uint64_t', 'uint64_t', 'uint32_t', 'uint32_t'];
const [DATA, OUT_COUNTS] = [POINTER, POINTER];

export type AxiFunctions = NonNullable<ReturnType<typeof bindAxi>>;

/** Undefined for a library without AXI. A name that ends in "Ex" takes a timeout. */
// eslint-disable-next-line @typescript-eslint/explicit-module-boundary-types -- the table below is the type
export function bindAxi(exports: NativeExports) {
  if (!exports.has(GET_PORT)) return undefined;
  const getBus = (name: string) => exports.transaction<Handle | null>(`okFPGADataPortAXI_${name}`, POINTER);
  const transaction = (name: string, ...parameters: Type[]) =>
    exports.transaction(`okFrontPanel${name}`, 'int', ...parameters);

  return {
    getPort: exports.transaction(GET_PORT, 'int', OUT_HANDLE),
    getBus: { Lite: getBus('GetAXILite'), Full: getBus('GetAXIFull'), Stream: getBus('GetAXIStream') },
    bus: {
      AXILite_Read: transaction('AXILite_Read', ADDRESS, OUT_WORD),
      AXILite_ReadEx: transaction('AXILite_ReadEx', ADDRESS, OUT_WORD, TIMEOUT),
      AXILite_Write: transaction('AXILite_Write', ADDRESS, WORD),
      AXILite_WriteEx: transaction('AXILite_WriteEx', ADDRESS, WORD, TIMEOUT),
      AXILite_ReadBulk: transaction('AXILite_ReadBulk', ADDRESS, DATA, COUNT, OUT_COUNTS),
      AXILite_ReadBulkEx: transaction('AXILite_ReadBulkEx', ADDRESS, DATA, COUNT, TIMEOUT, OUT_COUNTS),
      AXILite_WriteBulk: transaction('AXILite_WriteBulk', ADDRESS, DATA, COUNT, OUT_COUNTS),
      AXILite_WriteBulkEx: transaction('AXILite_WriteBulkEx', ADDRESS, DATA, COUNT, TIMEOUT, OUT_COUNTS),
      AXILite_Reset: transaction('AXILite_Reset'),
      // Their "Ex" forms also want a burst length, whose unit and default are not known.
      AXIFull_Read: transaction('AXIFull_Read', ADDRESS, DATA, COUNT, OUT_COUNTS),
      AXIFull_Write: transaction('AXIFull_Write', ADDRESS, DATA, COUNT, OUT_COUNTS),
      AXIFull_Reset: transaction('AXIFull_Reset'),
      AXIStream_Read: transaction('AXIStream_Read', DATA, COUNT, OUT_COUNTS),
      AXIStream_ReadEx: transaction('AXIStream_ReadEx', DATA, COUNT, TIMEOUT, OUT_COUNTS),
      AXIStream_Write: transaction('AXIStream_Write', DATA, COUNT, OUT_COUNTS),
      AXIStream_WriteEx: transaction('AXIStream_WriteEx', DATA, COUNT, TIMEOUT, OUT_COUNTS),
      AXIStream_Reset: transaction('AXIStream_Reset'),
    },
  };
}
