import { GENERATOR } from './endpoints.ts';

const SLOT_COUNT = 8;

/** The tone in one of the generator's slots. */
export interface Vector {
  vector_id: number;
  bin: number;
  amplitude_dbfs: number;
  enabled: boolean;
}

export interface Mix {
  vectors: readonly Vector[];
  autoscale: boolean;
}

export interface AmplitudeScale {
  autoscale: boolean;
  amplitude_sum: number;
  divisor: number;
  clipping: boolean;
}

export const CLEARED_VECTORS: readonly Vector[] = Array.from({ length: SLOT_COUNT }, (_, vector_id) => ({
  vector_id,
  bin: 1,
  amplitude_dbfs: -120,
  enabled: false,
}));

export function amplitudeScaleOf({ vectors, autoscale }: Mix): AmplitudeScale {
  const sum = vectors.reduce((total, vector) => total + amplitudeOf(vector), 0);
  return {
    autoscale,
    amplitude_sum: sum,
    divisor: autoscale ? Math.max(1, sum) : 1,
    clipping: !autoscale && sum > 1,
  };
}

/** The register value of each bin that has a tone. Tones on one bin add. */
export function binLevelsOf(mix: Mix): Map<number, number> {
  const { divisor } = amplitudeScaleOf(mix);
  const sums = new Map<number, number>();
  for (const vector of mix.vectors)
    if (vector.enabled) sums.set(vector.bin, (sums.get(vector.bin) ?? 0) + amplitudeOf(vector) / divisor);
  // A value past full scale would wrap to a negative one.
  const levelOf = (sum: number) => Math.floor(Math.min(1, sum) * GENERATOR.registers.fullScale);
  return new Map([...sums].map(([bin, sum]) => [bin, levelOf(sum)]));
}

function amplitudeOf({ enabled, amplitude_dbfs }: Vector): number {
  return enabled ? 10 ** (amplitude_dbfs / 20) : 0;
}
