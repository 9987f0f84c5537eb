export type Bytes = ArrayBuffer | ArrayBufferView;

/** The same memory, never a copy, so that a read fills the caller's buffer. */
export function viewBytes(data: Bytes): Uint8Array {
  if (ArrayBuffer.isView(data)) return new Uint8Array(data.buffer, data.byteOffset, data.byteLength);
  if (data instanceof ArrayBuffer) return new Uint8Array(data);
  throw new TypeError(`Expected an ArrayBuffer or a typed array, not ${typeof data}.`);
}
