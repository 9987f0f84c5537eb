import { Readable } from 'node:stream';
import { Injectable } from '@nestjs/common';
import { LRUCache } from 'lru-cache';
import { z } from 'zod';
import { BenchgateError } from '#contracts/errors';
import { LIMITS } from '#contracts/limits';
import { nameSchema } from '#contracts/names';
import { Catalog } from '../catalog/catalog.js';
import { Errands } from '../links/errands.js';
import { Whereabouts } from '../links/whereabouts.js';
import { BenchView } from './bench-view.js';
import { operation, Streamed, streamedSchema, type Feature } from './operation.js';

/** Even opened by itself, the page has no origin, no cookie and no network. */
const POLICY = [
  'sandbox allow-scripts',
  "default-src 'none'",
  "script-src 'unsafe-inline'",
  "style-src 'unsafe-inline'",
  'img-src data: blob:',
  'font-src data:',
  "frame-ancestors 'self'",
  "form-action 'none'",
  "base-uri 'none'",
].join('; ');

/** The page's end of `FrontPanelPage`. It has no power of its own: the dashboard decides on each message. */
const BRIDGE = `<!doctype html><script>{
  const calls = new Map(), listeners = new Set();
  let lastId = 0, latest;
  addEventListener('message', ({ source, data: { id, result, error, state, scheme } }) => {
    if (source !== parent) return;
    if (scheme) document.documentElement.style.colorScheme = scheme;
    if (state) for (const listener of listeners) listener(state);
    latest = state ?? latest;
    calls.get(id)?.[error ? 'reject' : 'resolve'](error ? Object.assign(new Error(), error) : result);
    calls.delete(id);
  });
  window.FrontPanelPage = {
    call: (tool, args = {}) => new Promise((resolve, reject) => {
      calls.set(++lastId, { resolve, reject });
      parent.postMessage({ id: lastId, tool, args }, '*');
    }),
    onState(listener) {
      listeners.add(listener);
      if (latest) listener(latest);
    },
  };
  new ResizeObserver(() => parent.postMessage({ height: document.documentElement.offsetHeight }, '*'))
    .observe(document.documentElement);
}</script>`;

@Injectable()
export class AppPages implements Feature {
  readonly operations = [
    operation({
      name: 'get_app_page',
      description: "An app's own page, for the dashboard's sandboxed frame.",
      permission: 'user',
      route: 'GET /benches/:bench/devices/:device/page',
      input: z.strictObject({ bench: nameSchema, device: nameSchema }),
      output: streamedSchema,
      run: async (caller, input) => {
        const bench = this.view.named(caller, input.bench);
        const placed = this.catalog.devicesOn(bench).find(({ device }) => device.name === input.device);
        const sha256 = placed && this.catalog.isVisible(caller, placed) ? placed.device.page : undefined;
        if (!sha256)
          throw new BenchgateError('not_found', `${bench.name} has no device "${input.device}" with a page.`);
        const key = `${bench.id} ${sha256}`;
        if (!this.pages.has(key)) this.whereabouts.assertOnline(bench);
        const page = this.pages.get(key) ?? (await this.errands.fetchPage(bench.id, sha256));
        if (!page) throw new BenchgateError('bench_offline', `${bench.name} did not send the page.`);
        this.pages.set(key, page);
        return new Streamed('text/html; charset=utf-8', Readable.from([BRIDGE, page]), {
          'content-security-policy': POLICY,
        });
      },
    }),
  ];

  private readonly pages = new LRUCache<string, string>({
    maxSize: 8 * LIMITS.pageBytes,
    sizeCalculation: ({ length }) => length,
  });

  constructor(
    private readonly view: BenchView,
    private readonly catalog: Catalog,
    private readonly whereabouts: Whereabouts,
    private readonly errands: Errands,
  ) {}
}
