import { printable } from '#contracts/printable';
import type { RunRecord } from '../../record.js';
import { sectionsOf } from '../content/sections.js';
import { detailsOf, factsOf, headlineOf, titleOf, warningsOf } from '../content/summary.js';
import { COLOURS, TONES } from '../palette.js';
import { LABEL_SIZE, type Drawing } from '../plots/drawing.js';
import { BODY, Pages, type TextStyle } from './pages.js';
import { drawRow, drawTable } from './rows.js';

const NOTE = { size: 7.5, colour: COLOURS.faint };
const FACT = { size: 8.5 };
const ANCHOR_SHARES = { start: 0, middle: 0.5, end: 1 };
/** What keeps a heading from standing alone at the foot of a page. */
const ROOM_FOR = { heading: 40, firstRow: 50, titleAndCaption: 44 };

export function pdfReport(run: RunRecord): Promise<Uint8Array> {
  const pages = new Pages(printable(titleOf(run)));
  drawSummary(pages, run);
  for (const section of sectionsOf(run)) {
    pages.y += 8;
    pages.makeRoom(ROOM_FOR.heading + ('rows' in section ? ROOM_FOR.firstRow : roomFor(section.drawings[0])));
    drawParagraph(pages, section.title, { size: 11, bold: true });
    if (section.note) drawParagraph(pages, section.note, NOTE);
    if ('rows' in section) drawTable(pages, section);
    else for (const drawing of section.drawings) drawFigure(pages, drawing);
  }
  return pages.finish(`${run.verdict.toUpperCase()} · Run ${run.id} · ${titleOf(run)}`);
}

function drawParagraph(pages: Pages, text: string, style: TextStyle, paper?: string): void {
  drawRow(pages, [{ text, width: 100, style, paper }]);
}

function drawSummary(pages: Pages, run: RunRecord): void {
  drawParagraph(pages, titleOf(run), { size: 14, bold: true });
  pages.y += 4;
  const headline = headlineOf(run);
  const { ink, paper } = TONES[headline.tone];
  drawParagraph(pages, headline.text, { size: 16, bold: true, colour: ink }, paper);
  drawParagraph(pages, detailsOf(run).join('\n'), { size: 9 }, paper);
  for (const { text, tone } of warningsOf(run)) {
    pages.y += 4;
    drawParagraph(pages, text, { size: 9, bold: true, colour: TONES[tone].ink }, TONES[tone].paper);
  }
  pages.y += 6;
  const boxes = factsOf(run).map(([name, text]) => [
    { text: name, width: 9, style: { ...FACT, colour: COLOURS.faint } },
    { text, width: 41, style: FACT },
  ]);
  for (let first = 0; first < boxes.length; first += 2) drawRow(pages, boxes.slice(first, first + 2).flat());
}

function roomFor(drawing?: Drawing): number {
  return (drawing?.height ?? 0) + ROOM_FOR.titleAndCaption;
}

function drawFigure(pages: Pages, drawing: Drawing): void {
  pages.makeRoom(roomFor(drawing));
  drawParagraph(pages, drawing.title, { size: 9, bold: true });
  pages.makeRoom(drawing.height);
  const { document } = pages;
  document.save().translate(BODY.left, pages.y).lineWidth(0.8);
  for (const { d, colour, style } of drawing.paths) {
    if (style === 'dashed') document.dash(3, {});
    else document.undash();
    if (style === 'fill') document.fillColor(colour).path(d).fill();
    else document.strokeColor(colour).path(d).stroke();
  }
  for (const { text, x, y, anchor, colour } of drawing.labels)
    pages.writeAligned(text, { size: LABEL_SIZE, colour }, x, y, ANCHOR_SHARES[anchor]);
  document.restore();
  pages.y += drawing.height;
  drawParagraph(pages, drawing.caption, NOTE);
}
