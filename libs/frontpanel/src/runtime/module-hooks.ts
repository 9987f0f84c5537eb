import { readFileSync } from 'node:fs';
import { registerHooks, stripTypeScriptTypes } from 'node:module';
import { pathToFileURL } from 'node:url';

const APP_API = new URL('../app.js', import.meta.url).href;

/**
 * Lets a package lie anywhere: it needs no node_modules and no package.json, and its TypeScript loads even
 * below a node_modules folder, where Node itself refuses it.
 */
export function registerAppModuleHooks(folder: string): void {
  const root = `${pathToFileURL(folder).href}/`;
  const isOwnModule = (url: string) =>
    url.startsWith(root) && /\.m?[jt]s$/.test(url) && !url.includes('/node_modules/', root.length - 1);

  registerHooks({
    resolve: (specifier, context, next) =>
      specifier === 'benchgate/app' ? { url: APP_API, shortCircuit: true } : next(specifier, context),
    load(url, context, next) {
      if (!isOwnModule(url)) return next(url, context);
      const text = readFileSync(new URL(url), 'utf8');
      const source = url.endsWith('ts') ? stripTypeScriptTypes(text, { sourceUrl: url }) : text;
      return { format: 'module', source, shortCircuit: true };
    },
  });
}
