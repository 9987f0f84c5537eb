const DECIMAL = /^[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?$/i;
const RADIXES = [
  [/^#H[0-9a-f]+$/i, 16],
  [/^#Q[0-7]+$/i, 8],
  [/^#B[01]+$/i, 2],
] as const;

/** Strict, since `Number` reads an empty reply as 0. */
export function scpiNumber(text: string): number | undefined {
  if (DECIMAL.test(text)) return Number(text);
  const radix = RADIXES.find(([pattern]) => pattern.test(text))?.[1];
  return radix && parseInt(text.slice(2), radix);
}
