/** Keys and indexes that lead to a place in a file. */
export type Path = PropertyKey[];

/** Why a part of a file cannot be used. */
export class Flaw extends Error {
  constructor(
    /** From the part that was being read. */
    readonly path: Path,
    cause: string,
    /** False for what is right in the format, but not supported. */
    readonly isMistake = true,
  ) {
    super(cause);
  }
}

/** Reads a part that lies at `path`, so that its flaws are found there. */
export function within<T>(path: Path, read: () => T): T {
  try {
    return read();
  } catch (error) {
    if (error instanceof Flaw) error.path.unshift(...path);
    throw error;
  }
}
