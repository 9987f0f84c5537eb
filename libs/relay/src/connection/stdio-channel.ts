import type { Readable } from 'node:stream';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { packagePath } from '#contracts/package-path';
import { forwardOutput } from '#device/forward-output';
import type { StdioServer } from '../relay-config.js';
import { LONGEST_MESSAGE_BYTES, type Channel } from './channel.js';

const KEEPER = packagePath('dist/libs/relay/src/connection/server-keeper.js');
const LINES_KEPT = 3;
const LINE_CHARACTERS = 300;

/** For its own class the SDK starts a second copy of the server to learn its era, which would open the hardware twice. */
class SingleProcessTransport extends StdioClientTransport {
  private closing?: Promise<void>;

  /** Whoever asks, and however often, this resolves only when the process is gone. */
  override close(): Promise<void> {
    return (this.closing ??= super.close());
  }
}

/** Of the edge's environment the SDK passes on only a short list, such as PATH and HOME. */
export function stdioChannel(server: StdioServer, log: (line: string) => void): Channel {
  const transport = new SingleProcessTransport({
    command: process.execPath,
    args: [KEEPER],
    env: { BENCHGATE_RELAYED: JSON.stringify(server) },
    stderr: 'pipe',
    maxBufferSize: LONGEST_MESSAGE_BYTES,
  });
  const latest: string[] = [];
  forwardOutput(transport.stderr as Readable, (line) => {
    if (line && latest.push(line.trim().slice(0, LINE_CHARACTERS)) > LINES_KEPT) latest.shift();
    log(line);
  });
  return { transport, lastWords: () => latest.join(' '), close: () => transport.close() };
}
