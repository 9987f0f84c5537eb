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

it.each(['release_bench', 'stop_bench'])(
  'P5: a write that a URL server finishes after %s is undone before the next call',
  async (ending) => {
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
    await RelayedBench.add(lab, ending, [{ name: ending, mcp, safeState: [{ tool: 'off' }] }]);
    const outcome = lab.codeOf(`${ending}__ramp`);
    await expect.poll(() => happened).toContain('ramp');
    await lab.call(ending, { bench: ending });
    expect(await outcome).toBe('outcome_unknown');
    await expect.poll(() => lab.codeOf(`${ending}__set`)).toBe('ok');
    expect(happened.slice(happened.indexOf('on'))).toEqual(['on', 'off', 'set']);
  },
);

it('P5: a started program that was told to cancel has ended by the time its call does', async () => {
  const notes = join(scratch.folder(), 'notes');
  await RelayedBench.add(lab, 'own', [{ name: 'fixtures', mcp: { ...FIXTURES, env: { NOTES: notes } } }]);
  const { pid } = (await lab.call('fixtures__whoami')).result;
  const outcome = lab.codeOf('fixtures__wait');
  await expect.poll(() => readFileSync(notes, 'utf8')).toContain('waiting');
  await lab.call('release_bench', { bench: 'own' });
  expect(await outcome).toBe('outcome_unknown');
  expect(() => process.kill(pid, 0)).toThrow(/ESRCH/);
  await expect.poll(() => lab.codeOf('fixtures__whoami')).toBe('ok');
  expect((await lab.call('fixtures__whoami')).result.pid).not.toBe(pid);
});
