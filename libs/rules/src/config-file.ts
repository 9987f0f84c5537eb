import { readFile, stat } from 'node:fs/promises';
import { BenchgateError, messageOf } from '#contracts/errors';
import { LIMITS } from '#contracts/limits';

/** Reads a UTF-8 file that a person wrote, without its byte-order mark and with plain line ends. */
export async function readConfigFile(
  path: string,
  mostBytes: number = LIMITS.configFileBytes,
): Promise<string> {
  try {
    if ((await stat(path)).size > mostBytes) {
      throw new Error(`it is larger than ${mostBytes} bytes`);
    }
    return new TextDecoder('utf-8', { fatal: true }).decode(await readFile(path)).replace(/\r\n?/g, '\n');
  } catch (error) {
    throw new BenchgateError('invalid_config', `Cannot read ${path}: ${messageOf(error)}`);
  }
}
