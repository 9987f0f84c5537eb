import { beforeAll, expect, it } from 'vitest';
import { fileScratch } from '../support/file-scratch.ts';
import { Lab, PROBE } from '../support/lab.ts';
import { CLIENTS } from '../support/mcp-clients.ts';

const scratch = fileScratch();
let lab: Lab;
const BENCHES = { 'b12-1': 'B12', 'b12-2': 'b12', 'c3-1': 'c3' };
beforeAll(async () => {
  lab = await Lab.start(scratch);
  for (const [name, room] of Object.entries(BENCHES)) await lab.addBench(name, [PROBE], { labels: { room } });
});

const cli = async (line: string, token?: string) => {
  const { stdout, stderr } = await lab.cli(line.split(' '), token);
  return stdout + stderr;
};

/** Each bench's tools that the token may call, of echo, mark and erase. */
async function reach(token: string): Promise<Record<string, string>> {
  const { benches } = await lab.rest('GET /benches', undefined, token);
  const toolsOn = async (bench: string) =>
    (await lab.rest(`GET /status?bench=${bench}`, undefined, token)).devices[0].tools.join();
  return Object.fromEntries(
    await Promise.all(
      benches.map(async ({ name }) => [
        name,
        (await toolsOn(name))
          .match(/(?<=__)(echo|mark|erase)/g)
          .sort()
          .join(),
      ]),
    ),
  );
}

it('lets an AI read everything in one room, write on one bench, and never erase', async () => {
  const token = await lab.service('ai');
  expect(Object.values(await reach(token))).toEqual(Array(3).fill('echo,erase,mark'));

  expect(await cli('policy allow --user ai --labels room=b12 --risks read-only')).toMatch(
    /only policies give access to: ai/,
  );
  await cli('policy allow --user ai --benches b12-1 --tools mark,erase');
  await cli('policy deny --user ai --tools probe__erase --note never');
  expect(await reach(token)).toEqual({ 'b12-1': 'echo,mark', 'b12-2': 'echo' });
  expect((await lab.call('probe__mark', { n: 1, bench: 'b12-1' }, token)).result).toBe(1);
  expect((await lab.call('probe__mark', { n: 1, bench: 'b12-2' }, token)).error.code).toBe('forbidden');
  await lab.release({}, token);
  expect((await lab.call('probe__mark', { n: 1 }, token)).error.message).toMatch(
    /one of: b12-1\/probe, b12-2\/probe\.$/,
  );

  expect(await cli('policy explain probe__erase --user ai --bench b12-1')).toMatch(
    /^b12-1\/probe: no, policy \S+ \(never\) denies it/,
  );
  expect(await cli('policy explain probe__mark', token)).toMatch(
    /^b12-1\/probe: yes, policy .*\nb12-2\/probe: no, ai has only what allow policies give.*\n$/,
  );
  expect(await cli('policy explain probe__mark --user admin', token)).toMatch(/^forbidden: /);
});

it('keeps apart callers who differ in only one thing', async () => {
  const tokens = [
    await lab.service('twin'),
    await lab.service('twin-denied'),
    await lab.service('twin-viewer', {}, 'viewer'),
    await lab.service('twin-reading', { readOnly: true }),
    await lab.service('twin-careful', { danger: 'deny' }),
    await lab.service('twin-elsewhere', { benches: ['b12-*'] }),
    await lab.service('twin-narrow', { tools: ['probe__mark'] }),
  ];
  await lab.rest('POST /policies', { effect: 'deny', user: 'twin-denied', tools: ['probe__echo'] });
  const reached = [];
  for (const token of tokens) reached.push((await reach(token))['c3-1']);
  expect(reached).toEqual(['echo,erase,mark', 'erase,mark', 'echo', 'echo', 'echo,mark', undefined, 'mark']);
});

it('never widens access when an allowance goes', async () => {
  const token = await lab.service('member');
  await cli('group add students');
  const { id } = await lab.rest('POST /policies', { effect: 'allow', group: 'students', benches: ['c3-*'] });
  await cli('group join students member');
  expect(await reach(token)).toEqual({ 'c3-1': 'echo,erase,mark' });
  expect(await cli('group remove students')).toMatch(/^conflict: /);
  await cli('group leave students member');
  expect(await reach(token)).toEqual({});
  await cli(`policy remove ${id}`);
  expect(await cli('group remove students')).toBe('Done.\n');
  await cli('user set member --role-default on');
  expect(Object.keys(await reach(token))).toHaveLength(3);
});

it.each([
  ['policy allow --tools mark', /needs a user or a group/],
  ['policy deny --user nobody', /^not_found: .*nobody/],
  ['policy deny --group nobody', /^not_found: .*nobody/],
  ['policy deny --risks scary', /"risks.0"/],
  ['policy deny --labels b12', /key=value/],
  ['policy deny --tools erse', /fits NO tool/],
  ['override add b12-1 probe erse', /"erse" fits none/],
  ['override add b12-1 prob erase', /no device prob/],
])('says what is wrong with `%s`', async (line, message) => {
  expect(await cli(line)).toMatch(message);
});

it.each(CLIENTS)(
  'sends list_changed for each change of access, in revision $era',
  async ({ connect, sdk }) => {
    const client = await connect(lab, await lab.service(sdk));
    const changes: [string, object][] = [
      ['POST /overrides/c3-1/probe', { deny: ['mark'] }],
      ['DELETE /overrides/c3-1/probe', {}],
      ['POST /policies', { effect: 'deny', user: sdk, tools: ['count'] }],
      [`PATCH /users/${sdk}`, { role: 'viewer' }],
    ];
    for (const [route, body] of changes) {
      const before = client.listChanges;
      await lab.rest(route, body);
      await expect.poll(() => client.listChanges).toBeGreaterThan(before);
    }
    expect((await client.list()).map(({ name }) => name).filter((name) => name.startsWith('probe'))).toEqual([
      'probe__echo',
      'probe__voltage',
    ]);
  },
);
