import { messageOf } from '#contracts/errors';
import { SEQUENCE_LIMITS } from '#contracts/limits';
import { compiledPattern } from '#instruments/profile/pattern';
import { Flaw } from '#rules/flaw';

/** The regular expressions of one file. Compiling blocks the event loop, so together they have a budget. */
export class Patterns {
  private readonly known = new Set<string>();
  private characters = 0;
  private instructions = 0;

  admit(pattern: string): void {
    if (this.known.has(pattern)) return;
    const { patterns, patternCharacters, patternInstructions } = SEQUENCE_LIMITS;
    if (this.known.add(pattern).size > patterns || (this.characters += pattern.length) > patternCharacters)
      throw new Flaw(
        [],
        `with its repeats written out, a sequence has at most ${patterns} different patterns, of ${patternCharacters} characters in all`,
      );
    if ((this.instructions += sizeOf(pattern)) > patternInstructions)
      throw new Flaw(
        [],
        `a sequence's patterns compile to at most ${patternInstructions} instructions; use smaller counts`,
      );
  }
}

function sizeOf(pattern: string): number {
  try {
    return compiledPattern(pattern).programSize();
  } catch (error) {
    throw new Flaw([], `${messageOf(error)} (patterns have no look-around or back-references)`);
  }
}
