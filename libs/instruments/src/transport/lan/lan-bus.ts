import type { Bus } from '../bus.js';
import { lanAddressText, parseLanAddress, type LanAddress } from './lan-address.js';
import { openSocket } from './socket-transport.js';

export const lanBus: Bus<LanAddress> = {
  prefix: 'TCPIP',
  protocols: ['socket', 'vxi11', 'hislip'],
  parse([board = '', ...fields]) {
    // The board number chooses nothing: the system's routes decide which adapter is used.
    if (!/^\d*$/.test(board)) throw new Error('It must start with TCPIP:: or TCPIP0::.');
    return parseLanAddress(fields);
  },
  text: lanAddressText,
  open(address, options) {
    if (address.protocol !== 'socket') throw new Error(`${address.protocol} is not supported yet.`);
    return openSocket(address, options);
  },
};
