import { existsSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';

export const BROWSER_BUNDLE_ADVICE =
  'this package has only a browser bundle (index.html), and benchgate runs apps without a browser. ' +
  "Add an entry module that opens the board and registers the tools with the app's driver and MCPBindings, " +
  'and name it here as "main"; "benchgate app new" writes one to copy. Or leave the app as it is in ' +
  'FrontPanel Platform, and relay that as an "mcp:" device in bench.yaml: see docs/relay.md.';

/** For a manifest that names no entry module. A `main.js` that the page loads is the bundle, and not one. */
export async function hasOnlyBrowserBundle(folder: string): Promise<boolean> {
  const page = await readFile(join(folder, 'index.html'), 'utf8').catch(() => undefined);
  if (page === undefined) return false;
  return !existsSync(join(folder, 'main.js')) || /["'=/]main\.js\b/.test(page);
}
