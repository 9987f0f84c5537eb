import { mkdirSync, mkdtempSync, rmSync, writeFileSync, readFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { describe, expect, it, onTestFinished } from 'vitest';
import { packagePath } from '#contracts/package-path';
import { checkClock } from './check-clock.ts';
import { checkNode } from './check-node.ts';
import { checkUdev } from './check-udev.ts';

const saying = (status: string, text: string) => ({ status, message: expect.stringContaining(text) });

it('wants the Node that package.json names', () => {
  expect(checkNode('22.12.0')).toMatchObject(saying('failed', 'Install 24 or newer'));
  expect([checkNode('24.0.0').status, checkNode('100.1.0').status]).toEqual(['ok', 'ok']);
});

it('says which way the clock is off', () => {
  const noon = Date.UTC(2027, 0, 4, 12);
  const date = new Date(noon).toUTCString();
  expect(checkClock(date, 'lab', noon + 900)).toMatchObject(saying('ok', 'Within 1 s'));
  expect(checkClock(date, 'lab', noon + 90_000)).toMatchObject(saying('warning', '90 s ahead of'));
  expect(checkClock(date, 'lab', noon - 90_000)).toMatchObject(saying('warning', '90 s behind'));
  expect(checkClock(undefined, 'lab', noon).status).toBe('skipped');
});

describe('udev', () => {
  const RULE = 'SUBSYSTEM=="usb", ATTRS{idVendor}=="151f", MODE="0666"\n';
  const OWN_RULE = readFileSync(packagePath('deploy/udev/60-benchgate.rules'), 'utf8');
  const usbDevice = (vendor: string) => ({
    'sys/bus/usb/devices/2-1/idVendor': `${vendor}\n`,
    'sys/bus/usb/devices/2-1/busnum': '2\n',
    'sys/bus/usb/devices/2-1/devnum': '17\n',
  });

  function rootWith(files: Record<string, string>): string {
    const root = mkdtempSync(join(tmpdir(), 'benchgate-udev-'));
    onTestFinished(() => rmSync(root, { recursive: true }));
    for (const [name, text] of Object.entries(files)) {
      mkdirSync(dirname(join(root, name)), { recursive: true });
      writeFileSync(join(root, name), text);
    }
    return root;
  }

  it.each([
    ['a rule', { 'usr/lib/udev/rules.d/70-lab.rules': `# Boards\n${RULE}` }, 'ok', '70-lab.rules covers'],
    ["benchgate's own rule", { 'etc/udev/rules.d/60-own.rules': OWN_RULE }, 'ok', '60-own.rules covers'],
    ['a rule in a comment', { 'etc/udev/rules.d/a.rules': `# ${RULE}` }, 'warning', 'No udev rule'],
    ['a file that udev ignores', { 'etc/udev/rules.d/a.rules.bak': RULE }, 'warning', 'No udev rule'],
    ["another maker's device", usbDevice('046d'), 'warning', 'No udev rule'],
    ['a shut board', usbDevice('151f'), 'failed', 'dev/bus/usb/002/017. Copy'],
    [
      'a shut board and a rule',
      { ...usbDevice('151f'), 'etc/udev/rules.d/a.rules': RULE },
      'failed',
      'Replug it',
    ],
    ['an open board', { ...usbDevice('151f'), 'dev/bus/usb/002/017': '' }, 'ok', 'can open'],
  ])('judges %s', (_, files, status, text) => {
    expect(checkUdev(true, rootWith(files))).toMatchObject(saying(status, text));
  });

  it('only warns of a shut board that no bench needs', () => {
    expect(checkUdev(false, rootWith(usbDevice('151f'))).status).toBe('warning');
  });
});
