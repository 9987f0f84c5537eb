import { Duplex } from 'node:stream';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { expect, onTestFinished, test, vi } from 'vitest';
import { BRIEF_MS, failureOf, PATIENT_MS } from '../../../test/transport-contract.js';
import { Channel } from './channel.js';
import { TerminatedMessages } from './terminated-messages.js';

function start({ takesData = true } = {}) {
  const stream = new Duplex({ read() {}, write: (_chunk, _encoding, done) => takesData && done() });
  const messages = new TerminatedMessages(new Channel(stream), '\n');
  return {
    messages,
    read: async (timeoutMs = PATIENT_MS) => String(await messages.read(timeoutMs)),
    async arrive(text: string) {
      stream.push(text);
      await nextTurn();
    },
  };
}

test.each(['', '\n', '\r\n', ';+1\n'])(
  'a block ends by its length, and a late %j answers nothing',
  async (rest) => {
    const { messages, arrive, read } = start();
    await arrive('#13a\nb');
    expect(await read()).toBe('#13a\nb');
    await messages.write('NEXT?', PATIENT_MS);
    await arrive(`${rest}next\n`);
    expect(await read()).toBe('next');
  },
);

test.each([
  ['1\n2\n', ''],
  ['1.2', '34\n'],
  ['#14a', '\nbc\n'],
  ['#11a', '\n'],
  ['1\n\0', ''],
])('a write drops the unread %j and its rest %j', async (unread, rest) => {
  const { messages, arrive, read } = start();
  await arrive(unread);
  await messages.write('NEXT?', PATIENT_MS);
  await arrive(`${rest}next\n`);
  expect(await read()).toBe('next');
});

test('the timeout bounds a silence and not the whole reply', async () => {
  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'] });
  onTestFinished(() => void vi.useRealTimers());
  const { arrive, read } = start();
  const reply = read(100);
  for (const character of 'slow\n') {
    vi.advanceTimersByTime(90);
    await nextTurn();
    await arrive(character);
  }
  expect(await reply).toBe('slow');
});

test('a write that nobody takes times out', async () => {
  const { messages } = start({ takesData: false });
  expect(await failureOf(messages.write('*RST', BRIEF_MS))).toMatch(/^timeout: .*took no data/);
});
