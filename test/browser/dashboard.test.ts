import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Browser, Page } from 'playwright-core';
import { afterEach, beforeAll, expect, it } from 'vitest';
import { barriersOn, launchBrowser, visit, type Visit } from '../support/browser.ts';
import { writeCodeApp } from '../support/code-app.ts';
import { ROOT } from '../support/command.ts';
import { holdingLab, SAFE, SAFE_PROBE } from '../support/holding-lab.ts';
import { COUNTERS, PASSWORD, TestBench } from '../support/lab.ts';
import { CLIENTS, postMcp, toolCall } from '../support/mcp-clients.ts';

const FFTSCOPE = { name: 'fftscope', app: `${ROOT}examples/apps/fftscope`, simulate: true };
const MARKUP = '<img src=x onerror=alert(1)>';
const context = holdingLab({}, { one: [[SAFE_PROBE], { notes: MARKUP }], fpga: [[COUNTERS, FFTSCOPE]] });
const visits: Visit[] = [];
let browser: Browser;
let people = 0;

beforeAll(async () => void (browser = await launchBrowser(context.lab.scratch)));
afterEach(async () => {
  const ended = visits.splice(0);
  for (const { page } of ended) await page.context().close();
  expect(ended.flatMap(({ faults }) => faults)).toEqual([]);
});

async function open(path: string, session?: string, options = {}): Promise<Page> {
  visits.push(await visit(browser, context.lab, path, session, options));
  return visits.at(-1).page;
}
async function person(role?: string) {
  const name = `person-${++people}`;
  return { name, ...(await context.lab.person(name, role)) };
}
const press = (where: Pick<Page, 'getByRole'>, name: string) =>
  where.getByRole('button', { name, exact: true }).click();
const sees = (where: Pick<Page, 'getByText'>, text: string | RegExp) =>
  where.getByText(text).first().waitFor();

it('signs in, makes a token, shows its call in the control and the list, and revokes it', async () => {
  const { name } = await person();
  const page = await open('/connect');
  await page.getByLabel('Name').fill(name);
  await page.getByLabel(/^Password/).fill('not the password');
  await press(page, 'Sign in');
  await sees(page, 'The name or the password is wrong');
  await page.getByLabel(/^Password/).fill(PASSWORD);
  await page.keyboard.press('Enter');
  await page.getByRole('heading', { name: 'Connect', exact: true }).waitFor();
  expect([await page.evaluate(() => document.cookie), (await page.context().cookies())[0]]).toMatchObject([
    '',
    { httpOnly: true, sameSite: 'Strict' },
  ]);
  await page.getByLabel(/^Name/).fill('laptop');
  await press(page, 'Make token');
  await page.getByRole('tab', { name: 'Cursor' }).click();
  const { url, headers } = JSON.parse(await page.getByText(/"mcpServers"[^]*Bearer bg_/).textContent())
    .mcpServers.lab;
  const token = headers.Authorization.replace('Bearer ', '');
  expect(url).toBe(String(context.lab.mcpUrl));
  const client = await CLIENTS[0].connect(context.lab, token);
  await client.call('list_benches');
  await sees(page, 'It works: sdk-1/1 called list_benches');

  await page.getByRole('link', { name: 'Benches' }).click();
  await page.getByRole('link', { name: 'fpga', exact: true }).click();
  await page.getByRole('region', { name: 'counters' }).getByText('Controls').click();
  const control = page.getByRole('form', { name: 'fpga/counters counter1_set_enabled' });
  expect(await control.getByRole('button', { pressed: true }).count()).toBe(0);
  await client.call('counters__counter1_set_enabled', { enabled: false });
  await control.getByRole('button', { name: 'Off', pressed: true }).waitFor();
  await page.getByRole('row', { name: /counters__counter1_set_enabled.*"enabled":false.*ok/ }).waitFor();
  await client.call('run_javascript', { code: 'await mcp.tools.counter1_set_enabled({ enabled: true })' });
  await control.getByRole('button', { name: 'On', pressed: true }).waitFor();
  await sees(page.getByRole('region', { name: 'Who is driving' }), /You.*min left/);

  await page.getByRole('link', { name: 'Activity', exact: true }).click();
  await press(page, 'run_javascript');
  await page
    .getByRole('region', { name: 'Its calls' })
    .getByRole('row', { name: /"enabled":true/ })
    .waitFor();
  await page.getByLabel('Tool').fill('list_benches');
  await page.keyboard.press('Enter');
  await page.reload();
  await expect.poll(() => page.locator('tbody button').allTextContents()).toEqual(['list_benches']);
  const download = page.waitForEvent('download');
  await page.getByRole('link', { name: 'Export CSV' }).click();
  expect(
    String(Buffer.concat(await (await (await download).createReadStream()).toArray()))
      .trim()
      .split('\n'),
  ).toHaveLength(2);

  await page.getByRole('link', { name: 'Connect', exact: true }).click();
  await press(page, 'Revoke laptop');
  await press(page.getByRole('dialog'), 'Revoke');
  await page.getByRole('cell', { name: 'laptop', exact: true }).waitFor({ state: 'detached' });
  expect(
    (await postMcp(context.lab, toolCall(1, 'list_benches'), { authorization: `Bearer ${token}` })).status,
  ).toBe(401);
  await press(page, name);
  await press(page, 'Sign out');
  await page.getByRole('heading', { name: 'Sign in' }).waitFor();
});

it("books by dragging, in the viewer's time zone, and reserves in one click", async () => {
  const { name, session } = await person();
  const page = await open('/reservations', session, { timezoneId: 'Asia/Kathmandu' });
  await press(page, 'Later');
  const lane = page.getByRole('group', { name: 'Slots of one' });
  const { x, y, width } = await lane.boundingBox();
  await page.mouse.move(x + (width * 9) / 24, y + 10);
  await page.mouse.down();
  await page.mouse.move(x + (width * 11.5) / 24, y + 10);
  await page.mouse.up();
  await press(page.getByRole('dialog'), 'Book');
  await lane.getByRole('button', { name: new RegExp(`${name}.*09:00 to .*11:30`) }).waitFor();
  const [booked] = (await context.lab.rest(`GET /reservations?user=${name}`)).reservations;
  expect(booked).toMatchObject({
    bench: 'one',
    minutes: 150,
    startsAt: expect.stringContaining('T03:15:00'),
  });

  await page.goto('/?q=fftscope');
  await press(page, 'Reserve fpga');
  await page.getByRole('row', { name: /fpga Held You/ }).waitFor();
  expect(await page.locator('tbody tr').count()).toBe(1);
});

it("confirms and refuses an AI's dangerous calls, and asks before the viewer's own", async () => {
  const [{ session, token }, marks] = [await person(), context.watch('one')];
  const page = await open('/confirmations', session);
  await sees(page, 'Nothing is waiting');
  const erase = (n: number) => context.lab.call('probe__erase', { n }, token);
  await erase(1);
  await sees(page.getByRole('article'), '"n": 1');
  await expect.poll(() => page.title()).toMatch(/^\(1\)/);
  await press(page, 'Accept once');
  await sees(page, 'Nothing is waiting');
  expect((await erase(1)).result).toBe(1);
  await page.goto(/http\S+/.exec((await erase(2)).error.message)[0]);
  await press(page, 'Refuse');
  await sees(page, 'Refused');
  expect((await erase(2)).error.code).toBe('forbidden');

  await page.goto('/benches/one');
  const control = page.getByRole('form', { name: 'one/probe erase' });
  await control.getByRole('textbox').fill('3,5');
  await press(control, 'Run');
  await sees(control, 'no usable number');
  await control.getByRole('textbox').fill('3');
  await press(control, 'Run');
  await sees(page.getByRole('dialog'), '"n": 3');
  expect(marks()).toEqual([1]);
  await press(page, 'Accept once');
  await expect.poll(marks).toEqual([1, 3]);
});

it('P3: sends one call for a double click or a held key, and none that the viewer has not seen', async () => {
  const [{ session, token }, marks] = [await person(), context.watch('one')];
  const page = await open('/benches/one', session);
  const control = page.getByRole('form', { name: 'one/probe mark' });
  const [field, run] = [
    control.getByRole('textbox', { name: 'n', exact: true }),
    control.getByRole('button', { name: 'Run' }),
  ];
  await field.fill('1');
  await run.dblclick({ delay: 100 });
  await field.fill('2');
  for (let repeat = 0; repeat < 5; repeat++)
    await page.keyboard.down('Enter').then(() => page.waitForTimeout(50));
  await page.keyboard.up('Enter');
  await expect.poll(() => control.getByRole('button').count()).toBe(1);
  // The press follows the change at once, however slow this machine is.
  const pressed = field.evaluate(async (input: HTMLInputElement) => {
    while (input.value !== '99') await new Promise((resolve) => setTimeout(resolve, 20));
    input.form.requestSubmit();
  });
  await context.lab.call('probe__mark', { n: 99 }, token);
  await pressed;
  await sees(control, 'has just changed these values');
  await control.getByRole('textbox', { name: 'ms' }).fill('20000');
  const answered = page.waitForResponse(/probe__mark/);
  await run.click();
  expect((await (await answered).json()).jobId).toBeDefined();
  await run.click();
  await sees(control, 'still running');
  expect(marks()).toEqual([1, 2, 99, 99]);
  await press(page, 'Release one');
  await press(page.getByRole('dialog'), 'Stop');
  await sees(page, 'one is stopped');
  await context.lab.rest('POST /resume', { bench: 'one' }, session);
});

it('runs a saved script, and a colleague sees it and stops it', async () => {
  const [owner, colleague, marks] = [await person(), await person(), context.watch('one')];
  const page = await open('/scripts', owner.session);
  await press(page, 'New script');
  await page.getByLabel(/^Name/).fill('soak');
  await page
    .getByLabel('Source')
    .fill('await mcp.tools.mark(mcp.args); mcp.progress(1, 2, "half"); await mcp.sleep(1e5)');
  await page.getByLabel('Parameters').fill('{"type":"object","properties":{"n":{"type":"integer"}}}');
  await press(page, 'Save');
  await page.getByRole('combobox', { name: 'Bench' }).selectOption('one');
  await page.getByRole('textbox', { name: 'n', exact: true }).fill('7');
  await press(page, 'Run');
  await sees(page, /running on one/);
  await expect.poll(marks).toEqual([7]);

  const watcher = await open('/benches/one', colleague.session);
  const bar = watcher.getByRole('region', { name: 'Who is driving' });
  await sees(bar, `a job by ${owner.name}`);
  await press(bar, 'Stop');
  await sees(page, `${colleague.name} stopped the bench`);
  await sees(bar, 'Stopped');
  expect(marks()).toEqual([7, SAFE]);
  await press(bar, 'Resume');
  await sees(bar, 'Held');
});

it("the apps' pages drive their devices, and obey their tools", async () => {
  const { session, token } = await person();
  const page = await open('/benches/fpga', session);
  const counters = page.frameLocator('[title="The page of counters"]');
  const scope = page.frameLocator('[title="The page of fftscope"]');
  const call = (tool: string, args = {}) => context.lab.call(tool, args, token);
  await press(counters, 'Up');
  await press(page, 'Allow');
  await expect.poll(() => counters.locator('#counter2').textContent()).toBe('001');
  await call('counters__counter2_step', { direction: 'up' });
  await expect.poll(() => counters.locator('#counter2').textContent()).toBe('002');

  await press(scope, 'Play');
  await press(page, 'Allow');
  await sees(scope, 'Tones: 4980 Hz');
  await press(scope, 'Capture');
  await sees(scope, 'peak -6.0 dBFS at 4980 Hz');
  const picture = (id: string) =>
    scope.locator(id).evaluate((canvas: HTMLCanvasElement) => canvas.toDataURL());
  for (const [id, tool, args] of [
    ['#scope', 'digitizer_set_channel_enabled', { channel: 2, enabled: false }],
    ['#spectrum', 'spectrum_set_mode', { mode: 'spectrogram' }],
    ['#spectrum', 'spectrum_set_gamma', { gamma: 2 }],
    ['#spectrum', 'spectrum_set_noise_floor', { floor_dbfs: -60 }],
  ] as const) {
    const before = await picture(id);
    await call(`fftscope__${tool}`, args);
    await expect.poll(() => picture(id), { message: tool }).not.toBe(before);
  }
  await sees(scope, 'floor -60 dBFS, gamma 2.00');
});

it("an app's page has no power but its own device's tools, and cannot write unasked", async () => {
  const { lab } = context;
  const app = writeCodeApp(lab.scratch, { manifest: { page: 'page.html' } });
  writeFileSync(join(app, 'page.html'), '<p></p><script type="module" src="page.js"></script>');
  writeFileSync(
    join(app, 'page.js'),
    `const attempts = [
      () => FrontPanelPage.call('peek', { code: 'return "</script>"', bench: 'one' }),
      () => (focus(), FrontPanelPage.call('run', { code: 'return 1' })),
      () => FrontPanelPage.call('probe__echo'),
      () => FrontPanelPage.call('list_benches'),
      () => fetch('/api/v1/me'),
      () => parent.document.title,
      () => document.cookie,
    ];
    const results = [];
    for (const attempt of attempts) results.push(await Promise.try(attempt).catch(() => 'refused'));
    document.querySelector('p').textContent = 'Got ' + results;`,
  );
  await lab.addBench('paged', [{ name: 'code', app, simulate: true }]);
  const { session } = await person();
  const page = await open('/', session);
  await page.addLocatorHandler(page.getByRole('dialog'), (dialog) => press(dialog, 'Refuse'));
  await page.getByRole('link', { name: 'paged', exact: true }).click();
  await sees(page.frameLocator('iframe'), 'Got');
  expect(await page.frameLocator('iframe').getByText('Got').textContent()).toBe(
    `Got </script>${',refused'.repeat(6)}`,
  );
  expect(visits[0].faults.splice(0).join()).toMatch(/api\/v1\/me/);
  await lab.rest('DELETE /benches/paged');
  await sees(page, 'There is no bench paged');
});

it('an admin adds a bench and a user, and learns why a policy refuses', async () => {
  const { lab } = context;
  const page = await open('/admin/benches', await lab.adminSession());
  await press(page, 'Add a bench');
  await page.getByRole('dialog').getByLabel('Name').fill('new-1');
  await press(page, 'Add');
  const [, file, command] = await Promise.all([
    sees(page, 'Waiting for new-1'),
    ...[/^name:/, /^benchgate edge/].map((text) => page.getByText(text).textContent()),
  ]);
  const bench = new TestBench(lab, 'new-1');
  writeFileSync(join(bench.folder, 'bench.yaml'), file);
  bench.launch(command.split(' ').slice(-2));
  await sees(page, 'new-1 is online');

  await page.goto('/admin/users');
  await press(page, 'Add a user');
  await page.getByRole('dialog').getByLabel(/^Name/).fill('invitee');
  await press(page, 'Add');
  const invited = await open(await page.getByText(/\/invitation#/).textContent());
  for (const label of ['New password', 'The same again']) await invited.getByLabel(label).fill(PASSWORD);
  await press(invited, 'Join the lab');
  await sees(invited, 'First steps');
  await invited.getByRole('link', { name: 'new-1', exact: true }).waitFor();

  await page.goto('/admin/policies');
  await press(page, 'Add a policy');
  await page.getByLabel('Who').selectOption('user invitee');
  await page.getByRole('dialog').getByLabel('Benches').fill('new-*');
  await page.getByLabel('Note').fill(MARKUP);
  await press(page, 'Add');
  await invited.getByRole('link', { name: 'new-1', exact: true }).waitFor({ state: 'detached' });
  await press(page.getByRole('dialog'), 'Close');
  await page.getByRole('combobox', { name: 'User' }).selectOption('invitee');
  await page.getByRole('textbox', { name: 'Tool' }).fill('frontpanel__read_pipe');
  await press(page, 'Explain');
  await sees(page, `(${MARKUP}) denies it`);
  await lab.rest('PATCH /users/invitee', { disabled: true });
  await invited.getByRole('heading', { name: 'Sign in' }).waitFor();
  await page.goto('/activity');
  await press(page, 'Verify');
  await sees(page, 'rows are as they were written');
  expect((await lab.rest('GET /audit?tool=add_policy')).entries).toMatchObject([
    { user: 'admin', via: 'dashboard' },
  ]);
  await lab.rest('DELETE /benches/new-1');
});

it.each([
  { colorScheme: 'light', viewport: { width: 1280, height: 800 } },
  { colorScheme: 'dark', viewport: { width: 375, height: 700 } },
])(
  'axe finds nothing serious, and every page fits: $colorScheme, $viewport.width wide',
  { timeout: 120_000 },
  async (options) => {
    const { lab } = context;
    const session = await lab.adminSession();
    await lab.call('probe__erase', { n: 0 }, session);
    await lab.call('save_script', { name: 'looked-at', code: `// ${MARKUP}`, description: MARKUP });
    const page = await open('/', session, options);
    const admin = ['users', 'groups', 'policies', 'tokens', 'overrides', 'apps', 'benches'].map(
      (tab) => `/admin/${tab}`,
    );
    for (const path of [
      '/',
      '/benches/one',
      '/benches/fpga',
      '/reservations',
      '/activity?bench=one',
      '/confirmations',
      '/scripts',
      '/scripts/looked-at',
      '/connect',
      ...admin,
      '/invitation',
    ]) {
      await page.goto(path);
      await page.getByRole('heading', { level: 1 }).waitFor();
      await expect.poll(() => page.getByLabel('Loading').count()).toBe(0);
      const overflow = await page.evaluate(() => document.documentElement.scrollWidth - innerWidth);
      expect([path, overflow, await page.locator('img[src=x]').count(), await barriersOn(page)]).toEqual([
        path,
        0,
        0,
        [],
      ]);
    }
  },
);

it('P9: says when it is reconnecting, and Stop works with the database away', async () => {
  const { lab } = context;
  const [{ session, token }, marks] = [await person(), context.watch('one')];
  await lab.call('probe__mark', { n: 1 }, token);
  const page = await open('/benches/one', session);
  await sees(page, MARKUP);
  await lab.postgres.stop();
  await sees(page, 'What you see may be out of date');
  await press(page, 'Stop');
  await sees(page, 'one is stopped');
  const fresh = await open('/benches/one', session);
  await press(fresh, 'Stop the bench');
  await expect.poll(marks).toEqual([1, SAFE, SAFE]);
  await lab.postgres.resume();
  await page.getByText('What you see may be out of date').waitFor({ state: 'detached' });
  await press(page, 'Resume');
  await sees(fresh.getByRole('region', { name: 'Who is driving' }), 'Held');
});
