import type { Gateware } from 'benchgate/app';
import { CONTROL, ENABLED, LEVEL, STATUS } from './endpoints.ts';

/** A freshly configured FPGA, as its endpoints show it. Triggers, pipes and registers can be modelled too. */
export default function createGateware(): Gateware {
  let output = 0;
  return {
    wireIn(address, value) {
      if (address === CONTROL) output = value & (LEVEL | ENABLED);
    },
    wireOut: (address) => (address === STATUS ? output : 0),
  };
}
