// The analogue path. A level is a fraction of full scale, from -1 to 1.

const DAC_BITS = 12;
const ADC_BITS = 14;
const NOISE_RMS_LEVEL = 1.5 / 2 ** (ADC_BITS - 1);

/** The level that the DAC puts out when asked for this one. */
export function throughDac(level: number): number {
  return quantise(level, DAC_BITS) / 2 ** (DAC_BITS - 1);
}

/** An ADC, from level to code. Its noise is the same in every run. */
export function createAdc(): (level: number) => number {
  let seed = 0x2545f491;
  // Xorshift, which never gives the zero that the logarithm below cannot take.
  const uniform = () => {
    seed ^= seed << 13;
    seed ^= seed >>> 17;
    seed ^= seed << 5;
    return (seed >>> 0) / 2 ** 32;
  };
  const gaussian = () => Math.sqrt(-2 * Math.log(uniform())) * Math.cos(2 * Math.PI * uniform());
  return (level) => quantise(level + NOISE_RMS_LEVEL * gaussian(), ADC_BITS);
}

function quantise(level: number, bits: number): number {
  const fullScale = 2 ** (bits - 1);
  return Math.max(-fullScale, Math.min(fullScale - 1, Math.round(level * fullScale)));
}
