import { once } from 'node:events';
import { BenchgateError } from '#contracts/errors';
import { prepareEdge, type EdgeOptions } from '#edge/start';
import type { EdgeMessage } from './local-edge.js';

const tell = (message: EdgeMessage): Promise<unknown> =>
  new Promise((resolve) => process.send?.(message, resolve));

// The parent stops its edges before its gateway, so a terminal's Ctrl-C is left to it.
process.on('SIGINT', () => undefined);
const stopped = Promise.race([once(process, 'disconnect'), once(process, 'SIGTERM')]);

try {
  const prepared = await prepareEdge(process.argv[2] ?? '');
  await tell({ benchName: prepared.benchName });
  const [options] = (await once(process, 'message')) as [EdgeOptions];
  const edge = await prepared.start(options);
  await stopped;
  await edge.close();
} catch (error) {
  if (!(error instanceof BenchgateError)) throw error;
  await tell({ failure: { code: error.code, message: error.message } });
}
process.exit();
