import { isJsonObject } from '#contracts/json';

export const SAMPLES_KEPT = 2000;
/** About as many rows as are kept. Whoever is further behind skips ahead. */
const CHARACTERS_BEHIND = 60 * SAMPLES_KEPT;

export interface Sample {
  at: number;
  /** Null for an overload, or a reading that failed. */
  value: number | null;
}

/** The newest rows of a stream's growing artifact. */
export interface Samples {
  kept: Sample[];
  /** Where to read on: the start, a row's newline, or within a row that is to be skipped. It is never past the end. */
  offset: number;
}

export const NO_SAMPLES: Samples = { kept: [], offset: 0 };

export type ReadText = (offset: number) => Promise<{ text?: string; total: number; next_offset?: number }>;

export async function caughtUp(before: Samples, read: ReadText): Promise<Samples> {
  let { kept, offset } = before;
  for (;;) {
    const { text = '', total, next_offset } = await read(offset);
    if (total - offset > 2 * CHARACTERS_BEHIND) {
      [kept, offset] = [[], total - CHARACTERS_BEHIND];
      continue;
    }
    const rows = text.split('\n').slice(offset === 0 ? 0 : 1, -1);
    kept = [...kept, ...rows.flatMap(sampleOf)].slice(-SAMPLES_KEPT);
    const end = text.lastIndexOf('\n');
    // A row may be longer than one answer.
    offset = end > 0 ? offset + end : (next_offset ?? offset);
    if (next_offset === undefined) return { kept, offset };
  }
}

function sampleOf(row: string): Sample[] {
  const parsed: unknown = JSON.parse(row);
  const { timestamp_ms: at, value } = isJsonObject(parsed) ? parsed : {};
  if (typeof at !== 'number') return [];
  return [{ at, value: typeof value === 'number' || typeof value === 'boolean' ? Number(value) : null }];
}
