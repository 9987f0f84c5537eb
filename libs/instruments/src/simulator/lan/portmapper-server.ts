import { CORE, PORTMAPPER } from '../../transport/lan/vxi11/protocol.js';
import { readWord } from '../../transport/lan/vxi11/xdr.js';
import type { Conversation } from './listen.js';
import { answerCalls } from './rpc-server.js';

/** A portmapper that knows one service. */
export function portmapperServer(corePort: number): Conversation {
  return (channel) =>
    answerCalls(channel, PORTMAPPER, {
      [PORTMAPPER.getPort]: (args) => {
        const isCore = [CORE.number, CORE.version, PORTMAPPER.tcp].every((word) => readWord(args) === word);
        return [isCore ? corePort : 0];
      },
    });
}
