import { expect, it } from 'vitest';
import { tool } from '../../../../test/support/relayed/raw-server.ts';
import { NameOwners } from './name-owners.js';
import { readServerTools } from './server-tools.js';

const app = (id: number, ...names: string[]) => names.map((name) => tool(`app:${id}:${name}`));
const counters = (id: number) => app(id, 'reset', 'count');
const scope = (id: number) => app(id, 'reset', 'capture');

async function resetLeadsTo(owners: NameOwners, ...apps: object[][]): Promise<string | undefined> {
  const { tools } = await readServerTools(apps.flat(), { trustHints: false, timeoutMs: 1000 });
  return owners.assign(tools).routes.get('reset')?.original.name;
}

it('P8: keeps a name for its app through a restart, even if another app gets the same id', async () => {
  const before = new NameOwners();
  await resetLeadsTo(before, counters(1));
  const after = new NameOwners(JSON.parse(JSON.stringify(before.known)));
  expect(await resetLeadsTo(after, scope(1))).toBeUndefined();
  expect(await resetLeadsTo(after, counters(2))).toBe('app:2:reset');
  after.forgetIds();
  expect(await resetLeadsTo(after, scope(2))).toBeUndefined();
});

it('waits for an app that registers its tools one by one', async () => {
  const owners = new NameOwners();
  await resetLeadsTo(owners, counters(1));
  expect(await resetLeadsTo(owners, app(2, 'reset'))).toBeUndefined();
  expect(await resetLeadsTo(owners, counters(2))).toBe('app:2:reset');
});

it.each([undefined, 'count'])(
  'P8: never moves to a second copy of the app, on another board (appWith: %s)',
  async (appWith) => {
    const owners = new NameOwners(undefined, appWith);
    await resetLeadsTo(owners, counters(1));
    expect(await resetLeadsTo(owners, counters(1), counters(2))).toBeUndefined();
    expect(await resetLeadsTo(owners, counters(1))).toBe('app:1:reset');
    expect(await resetLeadsTo(owners, counters(2))).toBeUndefined();
    const restarted = new NameOwners(JSON.parse(JSON.stringify(owners.known)), appWith);
    expect(await resetLeadsTo(restarted, counters(2))).toBeUndefined();
    expect(await resetLeadsTo(restarted, counters(1))).toBe('app:1:reset');
    expect(await resetLeadsTo(owners, counters(3))).toBe('app:3:reset');
  },
);

it('P8: does not follow an id that another app takes over', async () => {
  const owners = new NameOwners();
  await resetLeadsTo(owners, counters(1));
  await resetLeadsTo(owners);
  expect(await resetLeadsTo(owners, scope(1))).toBeUndefined();
});
