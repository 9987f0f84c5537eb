import { LIMITS } from '#contracts/limits';

/** There is no limit on the compression ratio, since a nearly empty bitstream is nearly all zeros. */
export const PACKAGE_LIMITS = {
  /** Of the archive, and of what it unpacks to. */
  bytes: LIMITS.artifactBytes,
  filesAndFolders: 20_000,
  pathBytes: 240,
} as const;

export const MANIFEST_NAME = 'frontpanel-app.json';

/** On Windows these name a device or a hidden stream, or are changed into another name. */
const UNPORTABLE = /[\p{Cc}<>:"|?*\\]|[. ]$|^(con|prn|aux|nul|com\d|lpt\d)(\.|$)/iu;

/** The rules that packing and unpacking share, so that a package means the same on every bench PC. */
export class PackageContents {
  private readonly byFoldedPath = new Map<string, { path: string; isFile: boolean }>();
  private bytes = 0;

  /** Throws the reason why this file cannot join those before it. */
  addFile(path: string, bytes: number): void {
    if (Buffer.byteLength(path) > PACKAGE_LIMITS.pathBytes)
      throw new Error(`the path ${quoted(path)} is longer than ${PACKAGE_LIMITS.pathBytes} bytes`);
    const names = path.split('/');
    if (names.some((name) => UNPORTABLE.test(name)))
      throw new Error(`${quoted(path)} has a name that Windows cannot store; rename it`);
    for (let depth = 1; depth <= names.length; depth++)
      this.claim(names.slice(0, depth).join('/'), depth === names.length);
    this.bytes += bytes;
    if (this.bytes > PACKAGE_LIMITS.bytes)
      throw new Error(`with ${quoted(path)} it unpacks to more than ${PACKAGE_LIMITS.bytes} bytes`);
  }

  private claim(path: string, isFile: boolean): void {
    const folded = path.normalize().toUpperCase().toLowerCase();
    const earlier = this.byFoldedPath.get(folded);
    if (earlier && earlier.path !== path)
      throw new Error(`${quoted(earlier.path)} and ${quoted(path)} are one name on Windows or macOS`);
    if (earlier && (earlier.isFile || isFile)) throw new Error(`${quoted(path)} occurs twice`);
    this.byFoldedPath.set(folded, { path, isFile });
    assertEntryCount(this.byFoldedPath.size);
  }
}

export function assertEntryCount(count: number): void {
  if (count > PACKAGE_LIMITS.filesAndFolders)
    throw new Error(`it has more than ${PACKAGE_LIMITS.filesAndFolders} files and folders`);
}

export function assertArchiveSize(bytes: number): void {
  if (bytes > PACKAGE_LIMITS.bytes) throw new Error(`it is larger than ${PACKAGE_LIMITS.bytes} bytes`);
}

export function quoted(path: string): string {
  return JSON.stringify(path.slice(0, PACKAGE_LIMITS.pathBytes));
}
