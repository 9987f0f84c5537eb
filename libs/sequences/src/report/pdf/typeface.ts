import { createRequire } from 'node:module';
import { printable } from '#contracts/printable';

/** The part of pdfkit's embedded font that its typings leave out. */
interface EmbeddedFont {
  id: string;
  ref(): unknown;
  encode(text: string): [codes: string[], positions: { advanceWidth: number }[]];
}

/** Glyphs in hexadecimal, and their width at a size of 1. */
export interface Glyphs {
  codes: string;
  width: number;
}

const MISSING_GLYPH = '0000';
/** What would be invisible, or be drawn in the wrong order. */
const UNSETTABLE = /[\p{Default_Ignorable_Code_Point}\p{Zl}\p{Zp}\p{sc=Hebrew}\p{sc=Arabic}\p{sc=Nko}]/u;

/**
 * Sets text a character at a time, from a cache. pdfkit's own `text` shapes every new word,
 * and nearly every reading and time of a run is a new word.
 */
export class Typeface {
  private readonly font: EmbeddedFont;
  private readonly known = new Map<string, Glyphs>();

  constructor(
    private readonly document: PDFKit.PDFDocument,
    file: string,
  ) {
    document.font(createRequire(import.meta.url).resolve(`dejavu-fonts-ttf/ttf/${file}`));
    this.font = (document as unknown as { _font: EmbeddedFont })._font;
  }

  /** Lines break at a space where there is one, and otherwise within the word. */
  lines(text: string, size: number, room = Infinity): Glyphs[] {
    const lines: Glyphs[] = [];
    let [codes, width, wordStart, widthBeforeWord] = ['', 0, 0, 0];
    const breakAt = (end: number, taken: number): void => {
      lines.push({ codes: codes.slice(0, end), width: taken });
      [codes, width, wordStart] = [codes.slice(end), width - taken, 0];
    };
    for (const character of printable(text).normalize()) {
      if (character === '\n') {
        breakAt(codes.length, width);
        continue;
      }
      const glyphs = this.glyphsOf(character);
      while (codes && character !== ' ' && (width + glyphs.width) * size > room)
        if (wordStart) breakAt(wordStart, widthBeforeWord);
        else breakAt(codes.length, width);
      codes += glyphs.codes;
      width += glyphs.width;
      if (character === ' ') [wordStart, widthBeforeWord] = [codes.length, width];
    }
    if (codes) lines.push({ codes, width });
    return lines;
  }

  /** The operators that draw a line on the current page, whose y axis pdfkit has turned downwards. */
  operators({ codes }: Glyphs, size: number, x: number, baseline: number): string {
    const { id } = this.font;
    (this.document.page.fonts as Record<string, unknown>)[id] ??= this.font.ref();
    return `BT /${id} ${size} Tf 1 0 0 -1 ${Math.round(x)} ${Math.round(baseline)} Tm <${codes}> Tj ET\n`;
  }

  private glyphsOf(character: string): Glyphs {
    let glyphs = this.known.get(character);
    if (!glyphs) {
      glyphs = this.encoded(character === '\t' ? ' ' : character) ?? this.standInFor(character);
      this.known.set(character, glyphs);
    }
    return glyphs;
  }

  private encoded(character: string): Glyphs | undefined {
    if (UNSETTABLE.test(character)) return undefined;
    const [codes, positions] = this.font.encode(character);
    if (codes.includes(MISSING_GLYPH)) return undefined;
    return {
      codes: codes.join(''),
      width: positions.reduce((sum, { advanceWidth }) => sum + advanceWidth, 0) / 1000,
    };
  }

  private standInFor(character: string): Glyphs {
    const name = `[U+${Number(character.codePointAt(0)).toString(16).toUpperCase().padStart(4, '0')}]`;
    return this.lines(name, 1)[0] as Glyphs;
  }
}
