import { isIPv4, isIPv6, SocketAddress as NodeAddress } from 'node:net';

export interface SocketAddress {
  protocol: 'socket';
  host: string;
  port: number;
}

export interface Vxi11Address {
  protocol: 'vxi11';
  host: string;
  /** Of the core channel. Without it the portmapper is asked. */
  port?: number;
  device: string;
}

export interface HislipAddress {
  protocol: 'hislip';
  host: string;
  port: number;
  device: string;
}

export type LanAddress = SocketAddress | Vxi11Address | HislipAddress;

const HISLIP_PORT = 4880;
const FORMS = 'TCPIP::host::5025::SOCKET, TCPIP::host::inst0::INSTR or TCPIP::host::hislip0::INSTR';

/** Takes the fields after `TCPIP`. */
export function parseLanAddress(fields: string[]): LanAddress {
  const last = fields.at(-1)?.toUpperCase();
  const [place = '', second, ...extra] = last === 'SOCKET' || last === 'INSTR' ? fields.slice(0, -1) : fields;
  const [hostText = '', hostPort] = splitPort(place);
  const host = parseHost(hostText);
  if (extra.length > 0)
    throw new Error(`It has too many parts. Write ${FORMS}, with an IPv6 host in brackets.`);
  if (last === 'SOCKET') return { protocol: 'socket', host, port: parsePort(onePort(hostPort, second)) };

  const device = parseDevice(second ?? 'inst0');
  if (device.startsWith('hislip')) {
    const [name = '', devicePort] = splitPort(device);
    const port = onePort(hostPort, devicePort);
    return {
      protocol: 'hislip',
      host,
      port: port === undefined ? HISLIP_PORT : parsePort(port),
      device: name,
    };
  }
  return { protocol: 'vxi11', host, device, ...(hostPort !== undefined && { port: parsePort(hostPort) }) };
}

export function lanAddressText(address: LanAddress): string {
  const start = `TCPIP0::${address.host.includes(':') ? `[${address.host}]` : address.host}`;
  switch (address.protocol) {
    case 'socket':
      return `${start}::${address.port}::SOCKET`;
    case 'vxi11':
      return `${start}${address.port === undefined ? '' : `,${address.port}`}::${address.device}::INSTR`;
    case 'hislip':
      return `${start}::${address.device}${address.port === HISLIP_PORT ? '' : `,${address.port}`}::INSTR`;
  }
}

function splitPort(text: string): string[] {
  const comma = text.indexOf(',');
  return comma < 0 ? [text] : [text.slice(0, comma).trim(), text.slice(comma + 1).trim()];
}

function onePort(first: string | undefined, second: string | undefined): string | undefined {
  if (first !== undefined && second !== undefined) throw new Error('It gives two ports.');
  return first ?? second;
}

function parsePort(text: string | undefined): number {
  if (text === undefined) throw new Error('A raw socket needs a port, as in TCPIP::host::5025::SOCKET.');
  if (/^\d+$/.test(text) && Number(text) >= 1 && Number(text) <= 65535) return Number(text);
  throw new Error(`The port "${text}" is not a number from 1 to 65535.`);
}

function parseHost(text: string): string {
  if (!text) throw new Error(`It names no host. Write ${FORMS}.`);
  const [, bracketed, zone = ''] = /^\[([^%]*)(%[\w.-]+)?\]$/.exec(text) ?? [];
  if (bracketed && isIPv6(bracketed))
    return new NodeAddress({ address: bracketed, family: 'ipv6' }).address + zone;
  // A resolver reads 010 as octal and fills in missing parts, which would reach another instrument.
  if (/^[\d.]+$/.test(text) && !isIPv4(text)) {
    throw new Error(`"${text}" is not an IPv4 address: four numbers up to 255, without leading zeros.`);
  }
  if (/^\w[\w.-]*$/.test(text)) return text.toLowerCase();
  throw new Error(
    `"${text}" is not a host name, an IPv4 address or an IPv6 address in brackets. Write ${FORMS}.`,
  );
}

/** A gateway's names, such as `gpib0,5` and `usb0[…]`, pass too. A serial number in brackets keeps its case. */
function parseDevice(text: string): string {
  if (/^\d+$/.test(text)) throw new Error(`A raw socket's address ends in ::${text}::SOCKET.`);
  const [, name, detail = ''] = /^([a-z][\w, -]*)(\[[ -~]*\])?$/i.exec(text) ?? [];
  if (!name) throw new Error(`"${text}" is not a device name such as inst0 or hislip0.`);
  return name.toLowerCase().replaceAll(' ', '') + detail;
}
