import { crc32, deflateRawSync } from 'node:zlib';

/** Anything but `name` and `data` overrides what an honest archiver would write. */
export interface RawEntry {
  name: string;
  data?: string | Buffer;
  method?: number;
  flags?: number;
  mode?: number;
  checksum?: number;
  size?: number;
  /** In place of the deflated data. */
  stored?: Buffer;
  storedSize?: number;
}

/** ZIP libraries refuse to write the archives that the tests need, so this writes the records itself. */
export function rawZip(entries: RawEntry[]): Buffer {
  const files: Buffer[] = [];
  const directory: Buffer[] = [];
  let offset = 0;
  for (const entry of entries) {
    const name = Buffer.from(entry.name);
    const data = Buffer.from(entry.data ?? '');
    const stored = entry.stored ?? (entry.method === 0 ? data : deflateRawSync(data));
    const header = Buffer.concat([
      u16(20, entry.flags ?? 0, entry.method ?? 8, 0, 0x21),
      u32(entry.checksum ?? crc32(data), entry.storedSize ?? stored.length, entry.size ?? data.length),
      u16(name.length, 0),
    ]);
    const file = Buffer.concat([u32(0x04034b50), header, name, stored]);
    const attributes = (entry.mode ?? 0) * 0x10000;
    directory.push(u32(0x02014b50), u16(0x0314), header, u16(0, 0, 0), u32(attributes, offset), name);
    files.push(file);
    offset += file.length;
  }
  const listing = Buffer.concat(directory);
  const end = [
    u32(0x06054b50),
    u16(0, 0, entries.length, entries.length),
    u32(listing.length, offset),
    u16(0),
  ];
  return Buffer.concat([...files, listing, ...end]);
}

const u16 = (...values: number[]) => Buffer.from(Uint16Array.from(values).buffer);
const u32 = (...values: number[]) => Buffer.from(Uint32Array.from(values).buffer);
