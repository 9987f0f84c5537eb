import { serveStdio } from '@modelcontextprotocol/server/stdio';
import { fixtureServer, note } from './fixture-server.ts';

note('started');
serveStdio(fixtureServer);
if (process.argv.includes('--stubborn')) {
  process.on('SIGTERM', () => undefined);
  setInterval(() => undefined, 1000);
}
