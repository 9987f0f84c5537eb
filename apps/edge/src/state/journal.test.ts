import { appendFileSync, copyFileSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pino } from 'pino';
import { describe, expect, it } from 'vitest';
import { fileScratch } from '../../../../test/support/file-scratch.ts';
import { Journal } from './journal.js';

const scratch = fileScratch();
const newPath = () => join(scratch.folder(), 'journal.jsonl');
const open = (path: string, capacity?: number) =>
  new Journal(path, pino({ level: 'silent' }), { mustExist: false, capacity });
const outcome = (callId: string, text = '1') => ({
  callId,
  code: 'ok',
  text,
  wire: '',
  at: 1,
  durationMs: 1,
});
const kept = (journal: Journal) =>
  journal.unacknowledged().flatMap(({ outcomes }) => outcomes.map(({ callId, code }) => [callId, code]));
const gaps = (journal: Journal) => journal.unacknowledged().flatMap(({ gap }) => gap || []);

describe('P2: the journal', () => {
  it('keeps through a crash what was not acknowledged, and what was running', () => {
    const path = newPath();
    const journal = open(path);
    for (const id of ['acknowledged', 'finished']) {
      journal.start(id, 'write');
      journal.finish(outcome(id));
      journal.commitNow();
    }
    journal.acknowledge([journal.unacknowledged()[0].number]);
    journal.start('running', 'dangerous');

    const reopened = open(path);
    expect(kept(reopened)).toEqual([
      ['finished', 'ok'],
      ['running', 'outcome_unknown'],
    ]);
    expect(gaps(reopened)).toEqual([]);
  });

  it('refuses work while it is full', () => {
    const journal = open(newPath(), 2);
    for (const id of ['a', 'b']) journal.finish(outcome(id));
    const [{ number }] = journal.unacknowledged();
    expect(() => journal.start('c', 'write')).toThrow(/journal is full/);
    journal.acknowledge([number]);
    expect(() => journal.start('d', 'write')).not.toThrow();
  });

  it('records a gap after a power cut, but not after a clean stop and a reboot', async () => {
    const path = newPath();
    const reboot = () =>
      writeFileSync(path, readFileSync(path, 'utf8').replace(/"openIn":[^}]+/, '"openIn":"earlier"'));
    await open(path).close();
    reboot();
    expect(gaps(open(path))).toEqual([]);
    reboot();
    expect(gaps(open(path))).toEqual([expect.stringMatching(/PC went down/)]);
  });

  it('vouches for earlier starts, but not from a copy made while it was open', () => {
    const [path, copy] = [newPath(), newPath()];
    const { instanceId } = open(path);
    copyFileSync(path, copy);
    expect(open(path).instances).toContain(instanceId);
    expect(open(copy).instances).not.toContain(instanceId);
  });

  it('keeps what it can of a damaged file, and records a gap', () => {
    const path = newPath();
    const journal = open(path);
    journal.finish(outcome('whole'));
    journal.commitNow();
    appendFileSync(path, '{"report":{"numb');
    const reopened = open(path);
    expect([kept(reopened), gaps(reopened)]).toEqual([[['whole', 'ok']], [expect.stringMatching(/damaged/)]]);
  });

  it('does not grow with what has been acknowledged', async () => {
    const path = newPath();
    const journal = open(path);
    for (let call = 0; call < 17_000; call++) journal.finish(outcome(String(call), 'x'.repeat(1000)));
    journal.acknowledge(journal.unacknowledged().map(({ number }) => number));
    await expect.poll(() => readFileSync(path).length).toBeLessThan(300);
  });
});
