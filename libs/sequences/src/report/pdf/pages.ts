import { buffer } from 'node:stream/consumers';
import PDFDocument from 'pdfkit';
import { COLOURS } from '../palette.js';
import { DRAWING_WIDTH, shortened } from '../plots/drawing.js';
import { Typeface, type Glyphs } from './typeface.js';

/** The printed part of an A4 page on its side, in points. */
export const BODY = { left: 36, top: 32, width: DRAWING_WIDTH, bottom: 556 };

export interface TextStyle {
  size: number;
  colour?: string;
  bold?: boolean;
}

export function lineHeightOf({ size }: TextStyle): number {
  return Math.round(size * 1.3);
}

/** A PDF that is filled from top to bottom. */
export class Pages {
  readonly document: PDFKit.PDFDocument;
  y = BODY.top;
  private readonly regular: Typeface;
  private readonly bold: Typeface;

  constructor(title: string) {
    this.document = new PDFDocument({
      size: 'A4',
      layout: 'landscape',
      bufferPages: true,
      lang: 'en',
      info: { Title: title },
    });
    this.regular = new Typeface(this.document, 'DejaVuSansCondensed.ttf');
    this.bold = new Typeface(this.document, 'DejaVuSansCondensed-Bold.ttf');
  }

  /** Turns the page unless this much is left of it, and tells whether it did. */
  makeRoom(height: number): boolean {
    if (this.y + height <= BODY.bottom || this.y === BODY.top) return false;
    this.document.addPage();
    this.y = BODY.top;
    return true;
  }

  lines(text: string, style: TextStyle, room?: number): Glyphs[] {
    return this.typefaceOf(style).lines(text, style.size, room);
  }

  write(lines: Glyphs[], style: TextStyle, x: number, firstBaseline: number): void {
    if (!lines.length) return;
    const typeface = this.typefaceOf(style);
    let operators = `${rgbOf(style.colour ?? COLOURS.ink)} rg\n`;
    for (const [place, line] of lines.entries())
      operators += typeface.operators(line, style.size, x, firstBaseline + place * lineHeightOf(style));
    this.add(operators);
  }

  /** One line, with `x` at this share of its width. */
  writeAligned(text: string, style: TextStyle, x: number, baseline: number, share: number): void {
    const lines = this.lines(text.replaceAll('\n', ' '), style);
    this.write(lines, style, x - share * style.size * (lines[0]?.width ?? 0), baseline);
  }

  fill(x: number, y: number, width: number, height: number, colour: string): void {
    this.add(`${rgbOf(colour)} rg ${x.toFixed(1)} ${y} ${width.toFixed(1)} ${height} re f\n`);
  }

  /** Puts the footer and its number on every page. */
  async finish(footer: string): Promise<Uint8Array> {
    const { count } = this.document.bufferedPageRange();
    const [style, baseline] = [{ size: 7, colour: COLOURS.faint }, BODY.bottom + 18];
    const left = this.lines(shortened(footer, 300), style, BODY.width - 80).slice(0, 1);
    for (let page = 0; page < count; page++) {
      this.document.switchToPage(page);
      this.write(left, style, BODY.left, baseline);
      this.writeAligned(`Page ${page + 1} of ${count}`, style, BODY.left + BODY.width, baseline, 1);
    }
    this.document.end();
    return new Uint8Array(await buffer(this.document));
  }

  private typefaceOf({ bold }: TextStyle): Typeface {
    return bold ? this.bold : this.regular;
  }

  private add(operators: string): void {
    this.document.page.write(Buffer.from(operators, 'latin1'));
  }
}

const rgbByColour = new Map<string, string>();

function rgbOf(colour: string): string {
  let rgb = rgbByColour.get(colour);
  if (!rgb) {
    rgb = Array.from(Buffer.from(colour.slice(1), 'hex'), (part) => (part / 255).toFixed(2)).join(' ');
    rgbByColour.set(colour, rgb);
  }
  return rgb;
}
