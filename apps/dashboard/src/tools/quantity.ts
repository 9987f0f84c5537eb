const PREFIXES = ['f', 'p', 'n', 'µ', 'm', '', 'k', 'M', 'G', 'T'];
const UNPREFIXED = PREFIXES.indexOf('');
/** Any other unit, such as dBm, % or mV, takes no prefix. */
const PREFIXED_UNITS = /^(V|Vpp|Vrms|A|W|VA|Hz|s|Ω|F|H|T|S|Sa\/s)$/;
/** As many as a 6½-digit multimeter has. */
const DIGITS = 7;

/** As an instrument's display has it: 0.0123 V is "12.3 mV". */
export function quantityText(value: number, unit = ''): string {
  const symbol = /^ohms?$/i.test(unit) ? 'Ω' : unit;
  // Rounding comes first, since it may reach the next prefix.
  const [mantissa, exponent] = value.toExponential(DIGITS - 1).split('e');
  const thousands = Math.floor(Number(exponent) / 3);
  const prefix = PREFIXED_UNITS.test(symbol) ? PREFIXES[UNPREFIXED + thousands] : undefined;
  if (prefix !== undefined)
    return `${Number(`${mantissa}e${Number(exponent) - 3 * thousands}`)} ${prefix}${symbol}`;
  return `${Number.isInteger(value) ? value : Number(value.toPrecision(DIGITS))} ${symbol}`.trimEnd();
}
