import { prepareEdge, type EdgeOptions } from '#edge/start';
import { defaultDataDir } from './data-dir.js';
import { stopSignal } from './stop-signal.js';

export async function serveEdge({
  config,
  ...flags
}: Partial<EdgeOptions> & { config: string }): Promise<void> {
  const stopped = stopSignal();
  const prepared = await prepareEdge(config);
  const edge = await prepared.start({ dataDir: defaultDataDir('edges', prepared.benchName), ...flags });
  await stopped;
  await edge.close();
  process.exit();
}
