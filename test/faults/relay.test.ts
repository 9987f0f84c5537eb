import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, expect, it } from 'vitest';
import { fileScratch } from '../support/file-scratch.ts';
import { Lab } from '../support/lab.ts';
import { RawServer, text, tool } from '../support/relayed/raw-server.ts';
import { FIXTURES, RelayedBench } from '../support/relayed/relayed-bench.ts';

const scratch = fileScratch();
let lab: Lab;

beforeAll(async () => {
  lab = await Lab.start(scratch);
});

it('P5: a write that a URL server finishes despite the cancel is undone before the next holder', async () => {
  const server = await new RawServer().start();
  scratch.defer(() => server.stop());
  server.tools = [tool('ramp'), tool('off'), tool('set')];
  const happened: string[] = [];
  server.answer = (name) => {
    happened.push(name);
    if (name !== 'ramp') return text('1');
    setTimeout(() => happened.push('on'), 3000);
  };
  const mcp = { url: server.url, timeoutMs: 5000 };
  await RelayedBench.add(lab, 'remote', [{ name: 'supply', mcp, safeState: [{ tool: 'off' }] }]);
  const outcome = lab.codeOf('supply__ramp');
  await expect.poll(() => happened).toContain('ramp');
  await lab.call('release_bench', { bench: 'remote' });
  expect(await outcome).toBe('outcome_unknown');
  await expect.poll(() => lab.codeOf('supply__set')).toBe('ok');
  expect(happened.slice(happened.indexOf('on'))).toEqual(['on', 'off', 'set']);
});

it('P5: a started program that was told to cancel is replaced before the next holder', async () => {
  const notes = join(scratch.folder(), 'notes');
  await RelayedBench.add(lab, 'own', [{ name: 'fixtures', mcp: { ...FIXTURES, env: { NOTES: notes } } }]);
  const { pid } = (await lab.call('fixtures__whoami')).result;
  const outcome = lab.codeOf('fixtures__wait');
  await expect.poll(() => readFileSync(notes, 'utf8')).toContain('waiting');
  await lab.call('release_bench', { bench: 'own' });
  expect(await outcome).toBe('outcome_unknown');
  await expect.poll(() => lab.codeOf('fixtures__whoami')).toBe('ok');
  expect((await lab.call('fixtures__whoami')).result.pid).not.toBe(pid);
});
