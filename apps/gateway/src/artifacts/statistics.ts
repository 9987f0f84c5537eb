import type { Series } from './series.js';

/** One channel over a range. NaN and the infinities are counted, and left out of the rest. */
export class ChannelStatistics {
  count = 0;
  notFinite = 0;
  min = Infinity;
  max = -Infinity;
  /** The first sample that has the extreme. */
  minAt = 0;
  maxAt = 0;
  /** The extremes of each of equal stretches, so that a plot loses no spike. */
  readonly lows: Float64Array;
  readonly highs: Float64Array;
  /** Sums are taken about the first value, which keeps a small ripple on a large offset exact. */
  private origin?: number;
  private sum = 0;
  private sumOfSquares = 0;

  constructor(
    readonly from: number,
    readonly until: number,
    stretches: number,
  ) {
    this.lows = new Float64Array(Math.min(stretches, until - from)).fill(Infinity);
    this.highs = new Float64Array(this.lows.length).fill(-Infinity);
  }

  get mean(): number {
    return Number(this.origin) + this.sum / this.count;
  }

  /** Of the population. */
  get standardDeviation(): number {
    return Math.sqrt(Math.max(0, this.sumOfSquares / this.count - (this.sum / this.count) ** 2));
  }

  get rms(): number {
    return Math.hypot(this.mean, this.standardDeviation);
  }

  add(value: number, sample: number): void {
    if (!Number.isFinite(value)) {
      this.notFinite++;
      return;
    }
    const offset = value - (this.origin ??= value);
    this.count++;
    this.sum += offset;
    this.sumOfSquares += offset * offset;
    const stretch = Math.floor(((sample - this.from) * this.lows.length) / (this.until - this.from));
    if (value < Number(this.lows[stretch])) this.lows[stretch] = value;
    if (value > Number(this.highs[stretch])) this.highs[stretch] = value;
    if (value < this.min) [this.min, this.minAt] = [value, sample];
    if (value > this.max) [this.max, this.maxAt] = [value, sample];
  }
}

export async function statisticsOf(
  series: Series,
  from: number,
  until: number,
  stretches: number,
): Promise<ChannelStatistics[]> {
  const channels = series.channels.map(() => new ChannelStatistics(from, until, stretches));
  let first = from;
  for await (const block of series.blocks(from, until)) {
    channels.forEach((channel, start) => {
      for (let index = start, sample = first; index < block.length; index += channels.length)
        channel.add(Number(block[index]), sample++);
    });
    first += block.length / channels.length;
  }
  return channels;
}
