import type { Target } from '../../catalog/catalog.js';

const FILLERS = new Set(['a', 'an', 'and', 'for', 'how', 'i', 'in', 'is', 'it', 'of', 'the', 'to', 'with']);
/** A shorter word counts only as a whole. */
const SHORTEST_STEM = 3;
const WEIGHTS = { name: 4, device: 2, description: 1 };

/** One wording of a tool, and the devices that have it. */
interface Entry {
  name: string;
  targets: Target[];
  words: Record<keyof typeof WEIGHTS, string[]>;
}

/** Finds tools by words. Benches mostly have the same tools, and each is weighed once. */
export class ToolIndex {
  private readonly entries: Entry[] = [];

  constructor(targets: Target[]) {
    for (const [name, named] of Map.groupBy(targets, (target) => target.name))
      for (const [description, same] of Map.groupBy(named, ({ tool }) => tool.description)) {
        const [{ tool, device }] = same as [Target];
        const words = {
          name: wordsOf(tool.name),
          device: wordsOf(`${device.kind} ${device.instrument?.class ?? ''}`),
          description: wordsOf(description),
        };
        this.entries.push({ name, targets: same, words });
      }
  }

  /** For each tool that any word fits, the devices that have it. The best fit comes first. */
  search(query: string): Target[][] {
    const wanted = wordsOf(query);
    return this.entries
      .map((entry) => ({ entry, score: scoreOf(entry, wanted) }))
      .filter(({ score }) => score > 0)
      .sort((a, b) => b.score - a.score || (a.entry.name < b.entry.name ? -1 : 1))
      .map(({ entry }) => entry.targets);
  }
}

function scoreOf({ words }: Entry, wanted: string[]): number {
  const fields = Object.keys(WEIGHTS) as (keyof typeof WEIGHTS)[];
  const points = wanted
    .map((word) => Math.max(...fields.map((field) => WEIGHTS[field] * fitOf(word, words[field]))))
    .filter((each) => each > 0);
  // Fitting more of the words counts most, and a name that says nothing else breaks ties.
  const unasked = words.name.filter((word) => fitOf(word, wanted) === 0).length;
  return points.length * (points.reduce((sum, each) => sum + each, 0) + 1 / (2 + unasked));
}

/** "volt" and "voltage" fit each other, though less well than a word fits itself. */
function fitOf(word: string, among: string[]): number {
  if (among.includes(word)) return 1;
  const isStem = (stem: string, whole: string): boolean =>
    stem.length >= SHORTEST_STEM && whole.startsWith(stem);
  return among.some((other) => isStem(word, other) || isStem(other, word)) ? 0.6 : 0;
}

function wordsOf(text: string): string[] {
  const words = text
    .replace(/(\p{Ll})(\p{Lu})/gu, '$1 $2')
    .toLowerCase()
    .match(/[\p{L}\p{N}]+/gu);
  const singulars = words?.map((word) => word.replace(/(?<=.{3})s$/, ''));
  return [...new Set(singulars).difference(FILLERS)];
}
