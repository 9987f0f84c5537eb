import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { addressText, parseAddress } from './address.js';

test.each([
  ['TCPIP0::10.0.0.5::5025::SOCKET', { protocol: 'socket', host: '10.0.0.5', port: 5025 }],
  ['tcpip::Scope.lab', { protocol: 'vxi11', host: 'scope.lab', device: 'inst0' }],
  ['TCPIP::gate,1024::GPIB0,5::INSTR', { protocol: 'vxi11', host: 'gate', port: 1024, device: 'gpib0,5' }],
  ['TCPIP::gate::USB0[1::2::Ab::0]', { protocol: 'vxi11', host: 'gate', device: 'usb0[1::2::Ab::0]' }],
  ['TCPIP::dmm::hislip0', { protocol: 'hislip', host: 'dmm', port: 4880, device: 'hislip0' }],
  [
    'TCPIP::[fe80::1%eth0]::hislip1,99',
    { protocol: 'hislip', host: 'fe80::1%eth0', port: 99, device: 'hislip1' },
  ],
])('reads %s', (text, address) => {
  expect(parseAddress(text)).toEqual(address);
});

test.each([
  ['TCPIP0::dmm::inst0::INSTR', ['TCPIP::DMM', ' tcpip1::dmm::instr ', 'TCPIP::dmm::INST0']],
  ['TCPIP0::dmm::hislip0::INSTR', ['TCPIP::dmm::HiSLIP0,4880', 'TCPIP::dmm,4880::hislip0::instr']],
  ['TCPIP0::[::1]::5025::SOCKET', ['TCPIP::[0:0::0001]::05025::socket', 'TCPIP::[::1],5025::SOCKET']],
])('spells %s one way', (canonical, spellings) => {
  for (const text of spellings) expect(addressText(parseAddress(text))).toBe(canonical);
});

test.each([
  ['ASRL/dev/ttyUSB0::INSTR', 'Serial (ASRL) instruments are not supported yet'],
  ['usb0::0x1AB1::0x04CE::DS1::INSTR', 'USB instruments are not supported yet'],
  ['GPIB0::24::INSTR', 'GPIB instruments are not supported yet'],
  ['10.0.0.5:5025', 'not a VISA address'],
  ['TCPIP:dmm', 'must start with TCPIP::'],
  ['TCPIP::INSTR', 'names no host'],
  ['TCPIP::dmm::SOCKET', 'needs a port'],
  ['TCPIP::dmm::5025', 'ends in ::5025::SOCKET'],
  ['TCPIP::dmm::65536::SOCKET', 'from 1 to 65535'],
  ['TCPIP::dmm,1::hislip0,2', 'two ports'],
  ['TCPIP::10.0.0.010', 'without leading zeros'],
  ['TCPIP::dmm:5025::SOCKET', 'not a host name'],
  ['TCPIP::fe80::1::5025::SOCKET', 'IPv6 host in brackets'],
  ['TCPIP::dmm::::INSTR', 'not a device name'],
])('refuses %s', (text, cause) => {
  expect(() => parseAddress(text)).toThrow(cause);
});

test('the canonical text of an address reads as the same address', async () => {
  const port = fc.integer({ min: 1, max: 65535 });
  const host = fc.oneof(
    fc.ipV4(),
    fc.domain(),
    fc.ipV6().map((ip) => `[${ip}]`),
  );
  const rest = fc.oneof(
    fc.constantFrom('', '::INSTR', '::inst1', '::gpib0,5::INSTR', '::hislip0'),
    port.chain((n) => fc.constantFrom(`::${n}::SOCKET`, `,${n}`, `,${n}::inst0::INSTR`, `::hislip2,${n}`)),
  );
  await fc.assert(
    fc.property(host, rest, (name, ending) => {
      const address = parseAddress(`tcpip::${name}${ending}`);
      expect(parseAddress(addressText(address))).toEqual(address);
      expect(parseAddress(`tcpip0::${name}${ending}`.toUpperCase())).toEqual(address);
    }),
    { seed: 1, numRuns: 200 },
  );
});
