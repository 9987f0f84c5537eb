import { setImmediate as nextTurn } from 'node:timers/promises';
import { expect, it } from 'vitest';
import type { ToolContext } from '../app.js';
import { WorkQueue } from '../work-queue.js';
import { ToolRegistry } from './tool-registry.js';

const CONTEXT: ToolContext = { progress() {}, signal: new AbortController().signal };

function create() {
  const notices: string[][] = [];
  const mcp = new ToolRegistry(new Set(['a', 'b', 'c']), (names) => notices.push(names));
  return { mcp, notices, call: (name: string) => mcp.handlerOf(name)?.({}, CONTEXT) };
}

it('publishes nothing before ready, and then the registered tools once', async () => {
  const { mcp, notices } = create();
  for (const name of ['a', 'b']) await mcp.register(name, () => name);
  await mcp.unregister('a');
  await nextTurn();
  expect(notices).toEqual([]);
  await mcp.ready();
  await mcp.ready();
  expect(notices).toEqual([['b']]);
});

it('publishes once for an app that awaits nothing', async () => {
  const { mcp, notices } = create();
  void mcp.register('a', () => 1);
  void mcp.ready();
  void mcp.register('b', () => 2);
  await nextTurn();
  expect(notices).toEqual([['a', 'b']]);
});

it('tells of an app that is ready with no tools', async () => {
  const { mcp, notices } = create();
  await mcp.ready();
  expect(notices).toEqual([[]]);
});

it('merges the changes of one microtask, and is silent when a handler is only replaced', async () => {
  const { mcp, notices, call } = create();
  await Promise.all([mcp.register('a', () => 1), mcp.ready()]);
  await Promise.all([mcp.register('b', () => 2), mcp.register('c', () => 3), mcp.unregister('a')]);
  await Promise.all([mcp.unregister('b'), mcp.register('b', () => 'new')]);
  await mcp.unregister('c');
  expect(notices).toEqual([['a'], ['b', 'c'], ['b']]);
  expect(call('b')).toBe('new');
});

it('rejects by name, and is afterwards as it was', async () => {
  const { mcp, notices, call } = create();
  await Promise.all([mcp.register('a', () => 'first'), mcp.ready()]);
  const attempts = [
    mcp.register('a', () => 'second'),
    mcp.register('z', () => 'undeclared'),
    mcp.register('b', 'no function' as any),
    mcp.unregister('c'),
  ];
  expect(await Promise.all(attempts.map((attempt) => attempt.catch(({ name }) => name)))).toEqual([
    'DuplicateToolError',
    'UndeclaredToolError',
    'TypeError',
    'UnregisteredToolError',
  ]);
  expect([call('a'), call('z'), call('b')]).toEqual(['first', undefined, undefined]);
  await mcp.register('b', () => 2);
  expect(notices).toEqual([['a'], ['a', 'b']]);
});

it('leaves the queue to the handlers, which may post twice or not at all', async () => {
  const { mcp, call } = create();
  const queue = new WorkQueue();
  const gate = Promise.withResolvers<number>();
  mcp.useWorkQueue(queue);
  await mcp.register('a', async () => (await queue.post(() => gate.promise)) + (await queue.post(() => 2)));
  await mcp.register('b', () => 'not queued');
  const queued = call('a');
  expect(await call('b')).toBe('not queued');
  gate.resolve(1);
  expect(await queued).toBe(3);
});

it('waits at a stop for every queue that it was given, and refuses what is no queue', async () => {
  const { mcp } = create();
  const [first, second] = [new WorkQueue(), new WorkQueue()];
  mcp.useWorkQueue(first);
  mcp.useWorkQueue(second);
  expect(() => mcp.useWorkQueue(undefined as any)).toThrow('needs a WorkQueue');
  let isDone = false;
  void first.post(async () => (isDone = await nextTurn(true)));
  await mcp.finishQueuedWork();
  expect(isDone).toBe(true);
});
