import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { fileScratch } from '../../../../test/support/file-scratch.ts';
import { readBenchFile } from './bench-file.js';

const folder = fileScratch().folder();
const CLEAN =
  'name: lab-1\nlabels: { room: b12 }\ndevices:\n  - name: counters\n    app: ./apps/counters\n    serial: "2416001B97"\n';
const relayed = (mcp: string) => `${CLEAN}  - { name: server, mcp: ${mcp} }\n`;

function read(content: string | Buffer) {
  writeFileSync(join(folder, 'bench.yaml'), content);
  return readBenchFile(join(folder, 'bench.yaml'));
}

it("starts relative paths at the file's folder", async () => {
  expect((await read(CLEAN)).devices[0].app).toBe(join(folder, 'apps/counters'));
});

it("keeps a server's unquoted arguments and variables as typed", async () => {
  const { devices } = await read(relayed('{ command: node, args: [--port, 0080], env: { DEBUG: true } }'));
  expect(devices[1].mcp?.server).toEqual({
    command: 'node',
    args: ['--port', '0080'],
    env: { DEBUG: 'true' },
    cwd: folder,
  });
});

it.each([
  ['a BOM', `\ufeff${CLEAN}`],
  ['CR', CLEAN.replaceAll('\n', '\r')],
  ['CRLF', CLEAN.replaceAll('\n', '\r\n')],
  ['blank lines and comments', `# ours\n\n${CLEAN.replaceAll('\n', '\n\n')}`],
  ['names in another case', CLEAN.replace('lab-1', 'Lab-1').replace('name: counters', 'name: Counters')],
  ['a Windows path', CLEAN.replace('./apps/counters', '.\\apps\\counters')],
  ['keys left empty', `${CLEAN}    deny:\nnotes:\n`],
])('reads a file with %s as it reads the clean one', async (_, content) => {
  const clean = await read(CLEAN);
  expect(await read(content)).toEqual(clean);
});

it.each(['0012345678', '2416001E97', '1.50'])('keeps the unquoted %s as typed', async (text) => {
  const config = await read(CLEAN.replace('"2416001B97"', text).replace('b12', text));
  expect([config.devices[0].serial, config.labels.room]).toEqual([text, text]);
});

it.each([
  [`${CLEAN}lables: {}\n`, /bench.yaml:7: unknown key "lables"/],
  [`${CLEAN}    Simulate: true\n`, /:7: unknown key "Simulate".*case-sensitive/],
  [`${CLEAN}name: again\n`, /:7: Map keys must be unique/],
  [`${CLEAN}\tnotes: x\n`, /:7: .*[Tt]ab/],
  [`${CLEAN}    risk: { erase: high }\n`, /:7: devices.0.risk.erase: .*"dangerous"/],
  [CLEAN.replace(/.*serial.*\n/, ''), /:4: .*"serial", or "simulate: true"/],
  [`${CLEAN}  - { name: other, app: ., serial: 2416001B97 }\n`, /:7: .*two devices have "2416001B97"/],
  [`${CLEAN}  - { name: Counters, app: ., simulate: true }\n`, /:7: .*two devices have "counters"/],
  [relayed('{}'), /:7: devices.1.mcp: give either "url" or "command"/],
  [relayed('{ url: "localhost:3737" }'), /:7: .*must be an http/],
  [relayed('{ url: "https://me:secret@localhost" }'), /:7: .*credentials in "headers"/],
  [relayed('{ url: "http://lab-pc/mcp", headers: { key: secret } }'), /:7: .*in the clear/],
  [relayed('{ url: "https://localhost", fingerprint: "AB:CD" }'), /:7: .*SHA-256/],
  [relayed('{ url: "https://localhost", args: [a] }'), /:7: .*args: this goes with "command"/],
  [relayed('{ command: node }, allowDeploy: true'), /:7: .*allowDeploy: this goes with "app"/],
  [relayed('{ command: node }, app: .'), /:7: .*one of "app", "address" or "mcp"/],
  [`${CLEAN}  - { name: psu, address: 192.168.1.5 }\n`, /:7: .*not a VISA address/],
  [
    `${CLEAN}  - { name: psu, address: "TCPIP::a", limits: { volts: { value: { Max: 5 } } } }\n`,
    /:7: unknown key "Max"/,
  ],
  [
    `${CLEAN}  - { name: a, address: "TCPIP::h" }\n  - { name: b, address: "tcpip0::H::inst0::INSTR" }\n`,
    /:8: .*two devices have/,
  ],
  [`${CLEAN}    limits: { a: {} }\n`, /:7: .*limits: this goes with "address"/],
  ['', /:1: name is missing/],
  [Buffer.from(`\ufeff${CLEAN}`, 'utf16le'), /utf-8/],
])('names the line and cause of a mistake (%#)', async (content, message) => {
  await expect(read(content)).rejects.toThrow(message);
});
