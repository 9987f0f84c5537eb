import type { RunRecord } from '../record.js';
import { sectionsOf } from './content/sections.js';
import { detailsOf, factsOf, headlineOf, titleOf, warningsOf } from './content/summary.js';
import type { Cell, Table } from './content/tables.js';
import { element, escaped } from './markup.js';
import { COLOURS, TONES } from './palette.js';
import { DRAWING_WIDTH, LABEL_SIZE, type Drawing } from './plots/drawing.js';

const STYLE = `
body { font: 13px/1.4 system-ui, sans-serif; color: ${COLOURS.ink}; background: #fff; max-width: 1200px; min-width: 900px; margin: 0 auto; padding: 24px; overflow-wrap: anywhere; print-color-adjust: exact }
h1 { font-size: 20px; margin: 0 0 12px }
h2 { font-size: 16px; margin: 24px 0 6px; break-after: avoid }
h3 { font-size: 13px; margin: 14px 0 0 }
p { margin: 0 }
.box { border-left: 5px solid; padding: 8px 14px; margin: 6px 0; white-space: pre-wrap }
.box strong { font-size: 22px }
.box p { color: ${COLOURS.ink} }
dl { display: grid; grid-template-columns: 9% 36% 7% 48%; gap: 3px 0; margin: 14px 0 }
dt, figcaption, .note { color: ${COLOURS.faint} }
dd { margin: 0; padding-right: 10px }
table { width: 100%; table-layout: fixed; border-collapse: collapse; font-size: 12px; font-variant-numeric: tabular-nums }
th, td { padding: 4px 5px; text-align: left; vertical-align: top; white-space: pre-wrap; border-bottom: 1px solid ${COLOURS.rule} }
th { background: ${TONES.neutral.paper}; position: sticky; top: 0 }
td[class], p.box { font-weight: 600 }
tr, figure { break-inside: avoid }
figure { margin: 0 }
figcaption { font-size: 12px }
svg { display: block; width: 100%; font-size: ${LABEL_SIZE}px; stroke-width: .8 }
${Object.entries(TONES)
  .map(([tone, { ink, paper }]) => `.${tone} { color: ${ink}; background: ${paper} }`)
  .join('\n')}
@page { size: landscape; margin: 12mm; @bottom-right { content: "Page " counter(page) " of " counter(pages); font: 10px sans-serif } }
@media print { body { padding: 0; min-width: 0; font-size: 11px } table, figcaption { font-size: 10px } th { position: static } }
`;

export function htmlReport(run: RunRecord): string {
  const headline = headlineOf(run);
  return [
    '<!doctype html>',
    '<html lang="en"><head><meta charset="utf-8">',
    `<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">`,
    textIn('title', `${titleOf(run)} · ${run.verdict}`),
    `<style>${STYLE}</style></head><body>`,
    textIn('h1', titleOf(run)),
    element(
      'div',
      { class: `box ${headline.tone}` },
      textIn('strong', headline.text),
      ...detailsOf(run).map((text) => textIn('p', text)),
    ),
    ...warningsOf(run).map(({ text, tone }) => textIn('p', text, `box ${tone}`)),
    element('dl', {}, ...factsOf(run).map(([name, text]) => textIn('dt', name) + textIn('dd', text))),
    ...sectionsOf(run).flatMap((section) => [
      textIn('h2', section.title),
      section.note ? textIn('p', section.note, 'note') : '',
      'rows' in section ? table(section) : section.drawings.map(figure).join('\n'),
    ]),
    '</body></html>\n',
  ].join('\n');
}

function textIn(name: string, text: string, className?: string): string {
  return element(name, { class: className }, escaped(text));
}

function table({ columns, rows }: Table): string {
  const head = columns.map(({ title, width }) =>
    element('th', { scope: 'col', style: `width:${width}%` }, escaped(title)),
  );
  const cell = (content: Cell): string =>
    typeof content === 'string' ? textIn('td', content) : textIn('td', content.text, content.tone);
  const body = rows.map((row) => `<tr>${row.map(cell).join('')}</tr>\n`);
  return `<table><thead><tr>${head.join('')}</tr></thead><tbody>\n${body.join('')}</tbody></table>`;
}

function figure({ title, caption, height, paths, labels }: Drawing): string {
  const svg = element(
    'svg',
    { viewBox: `0 0 ${DRAWING_WIDTH} ${height}`, role: 'img', 'aria-label': title },
    ...paths.map(({ d, colour, style }) =>
      element(
        'path',
        style === 'fill'
          ? { d, fill: colour }
          : { d, fill: 'none', stroke: colour, 'stroke-dasharray': style === 'dashed' ? 3 : undefined },
      ),
    ),
    ...labels.map(({ text, x, y, anchor, colour }) =>
      element('text', { x, y, 'text-anchor': anchor, fill: colour }, escaped(text)),
    ),
  );
  return element('figure', {}, textIn('h3', title), svg, textIn('figcaption', caption));
}
