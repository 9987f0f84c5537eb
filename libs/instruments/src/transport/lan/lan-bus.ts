import type { Bus } from '../bus.js';
import { openHislip } from './hislip/hislip-transport.js';
import { lanAddressText, parseLanAddress, type LanAddress } from './lan-address.js';
import { openSocket } from './socket-transport.js';
import { openVxi11 } from './vxi11/vxi11-transport.js';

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
    switch (address.protocol) {
      case 'socket':
        return openSocket(address, options);
      case 'vxi11':
        return openVxi11(address, options);
      case 'hislip':
        return openHislip(address, options);
    }
  },
};
