import { printable } from '#contracts/printable';

const ENTITIES: Record<string, string> = {
  '&': '&amp;',
  '<': '&lt;',
  '>': '&gt;',
  '"': '&quot;',
  // An XML reader would make spaces of these in an attribute.
  '\n': '&#10;',
  '\t': '&#9;',
};

type Attributes = Record<string, string | number | undefined>;

/** Text for HTML, SVG or XML. What XML cannot hold is shown as its escape, or as U+FFFD. */
export function escaped(text: string): string {
  return printable(text.toWellFormed()).replace(
    /[&<>"\n\t\ufffe\uffff]/g,
    (found) => ENTITIES[found] ?? '\ufffd',
  );
}

/** The attributes are escaped here. The children are markup already. */
export function element(name: string, attributes: Attributes, ...children: string[]): string {
  let start = name;
  for (const [key, value] of Object.entries(attributes))
    if (value !== undefined) start += ` ${key}="${escaped(String(value))}"`;
  return `<${start}>${children.join('')}</${name}>`;
}
