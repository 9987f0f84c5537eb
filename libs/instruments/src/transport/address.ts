import { messageOf } from '#contracts/errors';
import { BUSES, busOf, type Address } from './buses.js';

export type { Address };

const OTHER_VISA_BUSES = { ASRL: 'Serial (ASRL)', USB: 'USB', GPIB: 'GPIB' };
const SEPARATOR_OUTSIDE_BRACKETS = /::(?![^[]*\])/;

/** Reads a VISA address in any case, with its optional parts left out or not. Throws the cause. */
export function parseAddress(text: string): Address {
  const trimmed = text.trim();
  const startsWith = (prefix: string) => trimmed.toUpperCase().startsWith(prefix);
  try {
    const bus = BUSES.find(({ prefix }) => startsWith(prefix));
    if (bus) return bus.parse(fieldsOf(trimmed.slice(bus.prefix.length)));
    const [, other] = Object.entries(OTHER_VISA_BUSES).find(([prefix]) => startsWith(prefix)) ?? [];
    const cause = other ? `${other} instruments are not supported yet.` : 'It is not a VISA address.';
    throw new Error(
      `${cause} Use one such as TCPIP::192.168.1.20::INSTR or TCPIP::192.168.1.20::5025::SOCKET.`,
    );
  } catch (error) {
    throw new Error(`The address "${text}" cannot be used. ${messageOf(error)}`, { cause: error });
  }
}

/** The same text for every spelling of one address. Host names are not resolved. */
export function addressText(address: Address): string {
  return busOf(address).text(address);
}

function fieldsOf(text: string): string[] {
  return text.split(SEPARATOR_OUTSIDE_BRACKETS).map((field) => field.trim());
}
