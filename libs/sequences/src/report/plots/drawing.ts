import type { StepRecord } from '../../record.js';
import { markOf } from '../content/step-text.js';
import { COLOURS, TONES } from '../palette.js';

/** In points, from the top left. It fits between the margins of a PDF page. */
export const DRAWING_WIDTH = 770;
export const LABEL_SIZE = 8;

export interface Path {
  /** SVG path data, which the PDF library reads too. */
  d: string;
  colour: string;
  style: 'fill' | 'line' | 'dashed';
}

export interface Label {
  text: string;
  x: number;
  /** The baseline. */
  y: number;
  anchor: 'start' | 'middle' | 'end';
  colour: string;
}

export interface Drawing {
  title: string;
  caption: string;
  height: number;
  paths: Path[];
  labels: Label[];
}

export const MARKER_KEY = '● passed or logged, ◆ marginal, ✕ failed.';

export function point(x: number, y: number): string {
  return `${x.toFixed(1)} ${y.toFixed(1)}`;
}

export function line(x0: number, y0: number, x1: number, y1: number, colour: string): Path {
  return { d: `M${point(x0, y0)}L${point(x1, y1)}`, colour, style: 'line' };
}

export function label(
  text: string,
  x: number,
  y: number,
  anchor: Label['anchor'],
  colour = COLOURS.faint,
): Label {
  return { text: text.replace(/\s+/g, ' '), x: Math.round(x), y: Math.round(y), anchor, colour };
}

export function shortened(text: string, most: number): string {
  return text.length > most ? `${text.slice(0, most - 1)}…` : text;
}

/** Its shape tells the verdict, as `MARKER_KEY` says. */
export function marker(step: StepRecord, x: number, y: number): Path {
  const colour = TONES[markOf(step).tone].ink;
  if (step.verdict === 'fail')
    return {
      d: `M${point(x, y - 1.4)}l3 -3l1.4 1.4l-3 3l3 3l-1.4 1.4l-3 -3l-3 3l-1.4 -1.4l3 -3l-3 -3l1.4 -1.4z`,
      colour,
      style: 'fill',
    };
  if (step.marginal) return { d: `M${point(x, y - 4.5)}l4.5 4.5l-4.5 4.5l-4.5 -4.5z`, colour, style: 'fill' };
  return {
    d: `M${point(x - 2.5, y)}a2.5 2.5 0 0 0 5 0a2.5 2.5 0 0 0 -5 0z`,
    colour: COLOURS.trace,
    style: 'fill',
  };
}
