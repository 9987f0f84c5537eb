export interface Complex {
  re: number;
  im: number;
}

/** The discrete Fourier transform, unscaled in both directions. The length is a power of two. */
export function fft(input: readonly Complex[], direction: 'forward' | 'inverse' = 'forward'): Complex[] {
  const { length } = input;
  if (!Number.isInteger(Math.log2(length))) throw new RangeError(`${length} is not a power of two.`);
  const turn = direction === 'forward' ? -2 * Math.PI : 2 * Math.PI;
  const values = input.map((_, index) => ({ ...(input[reverseBits(index, length)] as Complex) }));
  for (let half = 1; half < length; half *= 2) {
    for (let offset = 0; offset < half; offset++) {
      const angle = (turn * offset) / (2 * half);
      const [cos, sin] = [Math.cos(angle), Math.sin(angle)];
      for (let index = offset; index < length; index += 2 * half)
        butterfly(values[index] as Complex, values[index + half] as Complex, cos, sin);
    }
  }
  return values;
}

function butterfly(even: Complex, odd: Complex, cos: number, sin: number): void {
  const re = odd.re * cos - odd.im * sin;
  const im = odd.re * sin + odd.im * cos;
  odd.re = even.re - re;
  odd.im = even.im - im;
  even.re += re;
  even.im += im;
}

function reverseBits(index: number, length: number): number {
  let reversed = 0;
  for (let bit = 1; bit < length; bit *= 2) reversed = 2 * reversed + (index & bit ? 1 : 0);
  return reversed;
}
