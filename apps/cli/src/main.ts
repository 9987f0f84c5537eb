#!/usr/bin/env node
import { enableCompileCache } from 'node:module';

// Node calls its type stripper experimental, which no user can act on.
const [printWarning] = process.listeners('warning');
process.removeAllListeners('warning').on('warning', (warning) => {
  if (warning.name !== 'ExperimentalWarning') printWarning?.(warning);
});

enableCompileCache();
const { run } = await import('./program.js');
await run();
