export const COLOURS = {
  ink: '#1b1f24',
  faint: '#57606a',
  rule: '#d0d7de',
  trace: '#0b62a4',
  allowed: '#cfe9d6',
};

/** A tone only ever adds to a word or a shape that says the same. */
export const TONES = {
  good: { ink: '#116329', paper: '#e6f6ea' },
  bad: { ink: '#b3131f', paper: '#fdecec' },
  broken: { ink: '#6639ba', paper: '#f3edfd' },
  caution: { ink: '#7d4e00', paper: '#fff6d6' },
  neutral: { ink: COLOURS.faint, paper: '#f1f3f5' },
};
export type Tone = keyof typeof TONES;
