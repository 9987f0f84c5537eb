import type { Cell, Table } from '../content/tables.js';
import { COLOURS, TONES } from '../palette.js';
import { BODY, lineHeightOf, type Pages, type TextStyle } from './pages.js';

const PADDING = 3;
const TABLE_TEXT = { size: 7.5 };

export interface Box {
  text: string;
  /** A percentage of the page's body. */
  width: number;
  style: TextStyle;
  paper?: string;
}

/** Boxes side by side, in one size of text. A row stays whole, unless it is taller than half a page. */
export function drawRow(pages: Pages, boxes: Box[], onNewPage?: () => void): void {
  const cells = boxes.map((box) => {
    const width = (box.width * BODY.width) / 100;
    return { box, width, lines: pages.lines(box.text, box.style, width - 2 * PADDING) };
  });
  const lineHeight = lineHeightOf(boxes[0]?.style ?? TABLE_TEXT);
  const total = Math.max(1, ...cells.map(({ lines }) => lines.length));
  const linesPerPart = Math.floor((BODY.bottom - BODY.top - 60) / 2 / lineHeight);
  for (let first = 0; first < total; first += linesPerPart) {
    const height = Math.min(linesPerPart, total - first) * lineHeight + 2 * PADDING;
    if (pages.makeRoom(height)) onNewPage?.();
    let x = BODY.left;
    for (const {
      box: { style, paper },
      width,
      lines,
    } of cells) {
      if (paper) pages.fill(x, pages.y, width, height, paper);
      pages.write(
        lines.slice(first, first + linesPerPart),
        style,
        x + PADDING,
        pages.y + PADDING + style.size,
      );
      x += width;
    }
    pages.y += height;
  }
}

/** The header is repeated on every page. */
export function drawTable(pages: Pages, { columns, rows }: Table): void {
  const drawHeader = (): void =>
    drawRow(
      pages,
      columns.map(({ title, width }) => ({
        text: title,
        width,
        style: { ...TABLE_TEXT, bold: true },
        paper: TONES.neutral.paper,
      })),
    );
  drawHeader();
  for (const row of rows) {
    drawRow(
      pages,
      columns.map(({ width }, place) => boxOf(row[place] ?? '', width)),
      drawHeader,
    );
    pages.fill(BODY.left, pages.y - 0.5, BODY.width, 0.5, COLOURS.rule);
  }
}

function boxOf(cell: Cell, width: number): Box {
  if (typeof cell === 'string') return { text: cell, width, style: TABLE_TEXT };
  const { ink, paper } = TONES[cell.tone];
  return { text: cell.text, width, style: { size: TABLE_TEXT.size, bold: true, colour: ink }, paper };
}
