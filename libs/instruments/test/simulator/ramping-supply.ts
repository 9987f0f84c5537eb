import type { Model } from '../../src/simulator/model.js';
import { onOff, real, realText } from '../../src/simulator/parser/arguments.js';
import { SimulatedBoard, SimulatedInstrument } from '../../src/simulator/simulated-instruments.js';

export const RAMPING_PROFILE = new URL('acme_ramp1.yaml', import.meta.url);

const RAMPING_SUPPLY: Model = {
  identity: 'Acme,RAMP1,{serial},1.0',
  settings: {
    voltage: real({ min: -10, max: 10, initial: 0 }),
    target: { header: 'RAMP:TARGet', ...real({ min: -10, max: 10, initial: 0 }) },
    rate: { header: 'RAMP:RATE', ...real({ min: 0.001, max: 1000, initial: 1 }) },
    ramping: { header: 'RAMP:STATe', ...onOff(false, ['IDLE', 'RAMPING']) },
    output: { header: 'OUTPut[:STATe]', ...onOff() },
  },
  start({ settings }) {
    let settledAt = performance.now();
    return {
      commands: { 'VOLTage?': () => realText(settings.number('voltage')) },
      settle() {
        const now = performance.now();
        const step = (settings.number('rate') * (now - settledAt)) / 1000;
        settledAt = now;
        if (!settings.get('ramping')) return;
        const [voltage, target] = [settings.number('voltage'), settings.number('target')];
        const arrived = Math.abs(target - voltage) <= step;
        settings.set('voltage', arrived ? target : voltage + Math.sign(target - voltage) * step);
        settings.set('ramping', !arrived);
      },
    };
  },
};

/** A supply that ramps by itself, for a profile's `sweep` block. */
export function simulateRampingSupply(): SimulatedInstrument {
  return new SimulatedInstrument(RAMPING_SUPPLY, { serial: 'SIM0001', board: new SimulatedBoard() });
}
