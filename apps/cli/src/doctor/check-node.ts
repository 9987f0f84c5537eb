import { createRequire } from 'node:module';
import { type Finding, findingsOf } from './finding.js';

const { engines } = createRequire(import.meta.url)('benchgate/package.json') as { engines: { node: string } };
const OLDEST = parseInt(engines.node.replace('>=', ''));

const found = findingsOf('node');

export function checkNode(version: string): Finding {
  return parseInt(version) >= OLDEST
    ? found('ok', `Node.js ${version}.`)
    : found('failed', `Node.js ${version} is too old. Install ${OLDEST} or newer, and run this again.`);
}
