import type { Gateware } from 'benchgate/app';
import { ANALYSER, type Block, DIGITIZER, GENERATOR } from '../endpoints.ts';
import { AnalyserModel, type BlockModel, DigitizerModel, GeneratorModel } from './blocks.ts';

const SAMPLES_PER_MS = 100;

/** The FFTScope design. It needs no timer: a frame is computed at the first look after its last sample. */
export default function createFftScope(nowMs: () => number = () => performance.now()): Gateware {
  const generator = new GeneratorModel();
  const digitizer = new DigitizerModel(generator, () => Math.floor(nowMs() * SAMPLES_PER_MS));
  const analyser = new AnalyserModel();
  const models: [Block, BlockModel][] = [
    [GENERATOR, generator],
    [DIGITIZER, digitizer],
    [ANALYSER, analyser],
  ];
  const ownerOf = (endpoint: 'control' | 'status' | 'trigger', address: number) =>
    models.find(([block]) => block[endpoint].address === address)?.[1];

  return {
    wireIn: (address, value) => ownerOf('control', address)?.setControl(value),
    wireOut: (address) => ownerOf('status', address)?.status() ?? 0,
    triggerIn: (address, bit) => ownerOf('trigger', address)?.trigger(bit),
    writeRegister: (address, value) => generator.writeRegister(address, value),
    pipeIn(address, data) {
      if (address === ANALYSER.input.address) analyser.input.push(data);
    },
    pipeOut(address, data) {
      if (address === DIGITIZER.output.address) data.set(digitizer.output.take(data.length));
      if (address === ANALYSER.output.address) data.set(analyser.output.take(data.length));
    },
  };
}
