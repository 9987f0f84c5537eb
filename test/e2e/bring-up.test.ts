import { hash, randomBytes } from 'node:crypto';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { fileScratch } from '../support/file-scratch.ts';
import { holdingLab } from '../support/holding-lab.ts';
import { BRING_UP } from '../support/lab.ts';

const scratch = fileScratch();
const site = holdingLab({}, { a: [[BRING_UP]] });
const { user } = site;

describe('the built-in app', () => {
  const call = async (tool: string, args = {}) => {
    const { result, error } = await site.lab.call(`frontpanel__${tool}`, args);
    return error?.message ?? result;
  };

  it('reaches every sort of endpoint', async () => {
    expect(await call('device_info')).toMatchObject({ interfaceType: 'USB3', runsFrontPanel: true });
    expect((await call('read_sensors')).sensors).toHaveLength(1);
    await call('set_wire_in', { address: 1, value: '0xFFFF0000' });
    expect(await call('set_wire_in', { address: '0x01', value: 5, mask: 4 })).toEqual({
      value: 0xffff0004,
      hex: '0xffff0004',
    });
    expect((await call('read_wire_outs'))['0x21']).toBe(0xffff0004);
    await call('activate_trigger', { address: '0x42', bit: 31 });
    expect([await call('read_triggers'), await call('read_triggers')]).toEqual([{ '0x62': [31] }, {}]);
    await call('write_register', { address: 8, value: 9 });
    expect((await call('read_register', { address: 8 })).value).toBe(9);
    await call('write_pipe', { address: '0x80', hex: 'ab'.repeat(16) });
    expect(await call('read_pipe', { address: '0xa0', length: 5 * 2 ** 20 + 1 })).toMatch(/multiple of 16/);
    expect(await call('read_pipe', { address: '0xa0', length: 16 })).toEqual({ hex: 'ab'.repeat(16) });
    expect(await call('set_wire_in', { address: '0x20', value: 1 })).toMatch(/0x00 to 0x1f/);
  });

  it('sends an uploaded file through a pipe, and back to a file', async () => {
    const { lab } = site;
    const [sent, received] = ['in.bin', 'out.bin'].map((name) => join(scratch.folder(), name));
    writeFileSync(sent, randomBytes(3 * 2 ** 20));
    const { sha256 } = JSON.parse((await lab.cli(['artifact', 'upload', sent, '--json'])).stdout);
    await call('write_pipe', { address: '0x81', sha256, block_size: 1024 });
    const { artifact_id } = await call('read_pipe', {
      address: '0xa1',
      length: 3 * 2 ** 20,
      block_size: 1024,
    });
    const codes = [];
    for (let times = 0; times < 2; times++)
      codes.push((await lab.cli(['artifact', 'download', artifact_id, '--out', received])).code);
    expect([codes, hash('sha256', readFileSync(received))]).toEqual([[0, 1], sha256]);
    // Both artifacts share one file.
    await lab.cli(['artifact', 'remove', artifact_id]);
    expect([
      (await lab.download(artifact_id)).status,
      existsSync(join(lab.dataDir, 'artifacts', sha256)),
    ]).toEqual([404, true]);
  });

  it('loads a bitstream only as a dangerous call, with its hash in the history', async () => {
    const { lab } = site;
    const { token } = await user({ danger: 'ask' });
    const { sha256 } = await lab.upload(Buffer.alloc(4321, 1), token);
    expect(await lab.codeOf('frontpanel__load_bitstream', { sha256 }, token)).toBe('confirmation_required');
    await lab.release({}, token);
    const bold = await user({ danger: 'allow' });
    await lab.upload(Buffer.alloc(4321, 1), bold.token);
    const { callId, error } = await lab.call('frontpanel__load_bitstream', { sha256 }, bold.token);
    expect([error, site.benches.a.boardLog().filter(({ op }) => op === 'configure')]).toEqual([
      undefined,
      [{ op: 'configure', length: 4321 }],
    ]);
    expect((await lab.rest(`GET /audit?id=${callId}`)).entries).toMatchObject([
      { risk: 'dangerous', arguments: { sha256 } },
    ]);
  });

  it('warns once that a restart has lost the wire-ins', async () => {
    await call('set_wire_in', { address: 0, value: 1 });
    await site.benches.a.edge.stop('SIGKILL');
    await site.benches.a.start();
    await expect.poll(() => site.lab.codeOf('frontpanel__device_info')).toBe('ok');
    const set = () => call('set_wire_in', { address: 1, value: 1 });
    expect([await set(), await set()]).toEqual([
      expect.stringMatching(/^Nothing was sent/),
      expect.objectContaining({ value: 1 }),
    ]);
  });
});
