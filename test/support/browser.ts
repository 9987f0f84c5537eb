import { execFileSync } from 'node:child_process';
import { AxeBuilder } from '@axe-core/playwright';
import { chromium, type Browser, type BrowserContextOptions, type Page } from 'playwright-core';
import type { Lab } from './lab.ts';
import type { Scratch } from './scratch.ts';

export async function launchBrowser(scratch: Scratch): Promise<Browser> {
  const executablePath =
    process.env.CHROMIUM ?? execFileSync('which', ['chromium'], { encoding: 'utf8' }).trim();
  // Nothing but loopback resolves, whatever a page or the browser itself asks for.
  const args = [
    '--disable-quic',
    '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost',
  ];
  const browser = await chromium.launch({ executablePath, args });
  scratch.defer(() => browser.close());
  return browser;
}

export interface Visit {
  page: Page;
  /** Uncaught errors, breaches of the content security policy, and requests to other hosts. */
  faults: string[];
}

export async function visit(
  browser: Browser,
  lab: Lab,
  path: string,
  session?: string,
  options: BrowserContextOptions = {},
): Promise<Visit> {
  const context = await browser.newContext({
    baseURL: lab.url,
    locale: 'en-GB',
    reducedMotion: 'reduce',
    ...options,
  });
  context.setDefaultTimeout(20_000);
  const [name, value] = session?.split('=') ?? [];
  if (session) await context.addCookies([{ name, value, url: lab.url, httpOnly: true, sameSite: 'Strict' }]);
  const page = await context.newPage();
  const faults: string[] = [];
  page.on('pageerror', (error) => faults.push(error.message));
  page.on(
    'console',
    (message) => /Content.Security.Policy/i.test(message.text()) && faults.push(message.text()),
  );
  page.on('request', (request) => request.url().startsWith(lab.url) || faults.push(request.url()));
  await page.goto(path);
  return { page, faults };
}

/** What axe finds serious or critical. */
export async function barriersOn(page: Page): Promise<string[]> {
  const { violations } = await new AxeBuilder({ page }).setLegacyMode().analyze();
  return violations
    .filter(({ impact }) => impact === 'serious' || impact === 'critical')
    .flatMap(({ id, nodes }) =>
      nodes.slice(0, 3).map(({ html, failureSummary }) => `${id}: ${html.slice(0, 200)} ${failureSummary}`),
    );
}
