import { promisify } from 'node:util';
import koffi from 'koffi';

/** An opaque pointer of the SDK's. */
export type Handle = bigint;

export type Type = Parameters<typeof koffi.sizeof>[0];
type Library = ReturnType<typeof koffi.load>;

/** Reads or edits host memory, so it returns at once. */
export type HostCall = (handle: Handle, ...args: unknown[]) => number;
/** May wait for the board, so it runs on a worker thread. */
export type Transaction<Result = number> = (handle: Handle, ...args: unknown[]) => Promise<Result>;

export const POINTER = 'void *';
export const OUT_HANDLE: Type = koffi.out('void **');
export const OUT_WORD: Type = koffi.out(koffi.pointer('uint32_t'));

/** The functions of a loaded library. Most take a handle first, which their declarations here leave out. */
export class NativeExports {
  private readonly library: Library;

  constructor(path: string) {
    this.library = koffi.load(path);
  }

  has(name: string): boolean {
    try {
      this.declare(name, 'void');
      return true;
    } catch {
      return false;
    }
  }

  declare(name: string, result: Type, ...parameters: Type[]): ReturnType<Library['func']> {
    return this.library.func('__stdcall', name, result, parameters);
  }

  hostCall(name: string, result: Type, ...parameters: Type[]): HostCall {
    return this.declare(name, result, POINTER, ...parameters);
  }

  transaction<Result = number>(name: string, result: Type, ...parameters: Type[]): Transaction<Result> {
    return promisify(this.declare(name, result, POINTER, ...parameters).async) as Transaction<Result>;
  }
}
