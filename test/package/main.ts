// Installs benchgate outside the checkout as a user would, and tries its demo. The git URL has only what is committed.
import { execFileSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { ROOT } from '../support/command.ts';
import { Scratch } from '../support/scratch.ts';
import { tryDemo } from './try-demo.ts';

const npm = (cwd: string, ...args: string[]) =>
  execFileSync('npm', [...args, '--loglevel', 'error'], {
    cwd,
    stdio: ['ignore', 'pipe', 'inherit'],
  }).toString();

/** Each installs into the folder, and gives the command's path. */
const SOURCES: Record<string, (folder: string) => string> = {
  tarball(folder) {
    const name = npm(ROOT, 'pack', '--ignore-scripts', '--pack-destination', folder).trim();
    npm(folder, 'install', '--global', '--prefix', folder, join(folder, name));
    return join(folder, 'bin/benchgate');
  },
  git(folder) {
    writeFileSync(join(folder, 'package.json'), '{}');
    npm(folder, 'install', `git+${pathToFileURL(ROOT).href}`);
    return join(folder, 'node_modules/.bin/benchgate');
  },
};

const chosen = process.argv.slice(2);
for (const source of chosen.length > 0 ? chosen : Object.keys(SOURCES)) {
  if (!Object.hasOwn(SOURCES, source)) throw new Error(`Choose among ${Object.keys(SOURCES).join(', ')}`);
  const scratch = new Scratch();
  try {
    const startedAt = performance.now();
    await tryDemo(SOURCES[source](scratch.folder()), scratch);
    console.log(`${source}: the demo works (${Math.round((performance.now() - startedAt) / 1000)} s)`);
  } finally {
    await scratch.dispose();
  }
}
