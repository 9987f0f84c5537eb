import { expect, it } from 'vitest';
import { tool } from '../../../../test/support/relayed/raw-server.ts';
import { NameOwners } from './name-owners.js';
import { readServerTools } from './server-tools.js';

const app = (id: number, ...names: string[]) => names.map((name) => tool(`app:${id}:${name}`));
const counters = (id: number) => app(id, 'reset', 'count');
const scope = (id: number) => app(id, 'reset', 'capture');

function resetLeadsTo(owners: NameOwners, ...apps: object[][]): string | undefined {
  const { tools } = readServerTools(apps.flat(), { trustHints: false, timeoutMs: 1000 });
  return owners.assign(tools).routes.get('reset')?.original.name;
}

it('P8: keeps a name for its app through a restart, even if another app gets the same id', () => {
  const before = new NameOwners([]);
  resetLeadsTo(before, counters(1));
  const after = new NameOwners(JSON.parse(JSON.stringify(before.known)));
  expect(resetLeadsTo(after, scope(1))).toBeUndefined();
  expect(resetLeadsTo(after, counters(2))).toBe('app:2:reset');
  after.forgetIds();
  expect(resetLeadsTo(after, scope(2))).toBeUndefined();
});

it('waits for an app that registers its tools one by one', () => {
  const owners = new NameOwners([]);
  resetLeadsTo(owners, counters(1));
  expect(resetLeadsTo(owners, app(2, 'reset'))).toBeUndefined();
  expect(resetLeadsTo(owners, counters(2))).toBe('app:2:reset');
});

it.each([undefined, 'count'])(
  'P8: never moves to a second copy of the app, on another board (appWith: %s)',
  (appWith) => {
    const owners = new NameOwners([], appWith);
    resetLeadsTo(owners, counters(1));
    expect(resetLeadsTo(owners, counters(1), counters(2))).toBeUndefined();
    expect(resetLeadsTo(owners, counters(1))).toBe('app:1:reset');
    expect(resetLeadsTo(owners, counters(2))).toBeUndefined();
    expect(resetLeadsTo(owners, counters(3))).toBe('app:3:reset');
  },
);
