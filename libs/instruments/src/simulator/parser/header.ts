/** A manual writes `VOLTage` for a word whose short form is `VOLT`. */
export function shortForm(word: string): string {
  return word.replace(/[a-z]/g, '');
}

export function spells(word: string, text: string): boolean {
  return [shortForm(word), word.toUpperCase()].includes(text.toUpperCase());
}

/**
 * Turns a manual's notation, such as `[SOURce#:]VOLTage[:LEVel]?`, into a pattern for a header in upper case.
 * `#` stands for a numeric suffix, which is captured.
 */
export function headerPattern(notation: string): RegExp {
  const source = notation
    .replace(/[*?]/g, '\\$&')
    .replace(/[A-Za-z]+/g, (word) => `(?:${shortForm(word)}|${word.toUpperCase()})`)
    .replaceAll('[', '(?:')
    .replaceAll(']', ')?')
    .replace('#', '(\\d+)?');
  return new RegExp(`^${source}$`);
}
