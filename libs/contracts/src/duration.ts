const UNITS: Record<string, number> = { s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000, w: 604_800_000 };

/** Milliseconds, for text such as `90s`, `15m`, `1.5h`, `30d` or `2w`. */
export function parseDuration(text: string): number | undefined {
  const [, count, unit = ''] = /^(\d{1,6}(?:\.\d+)?) ?([smhdw])$/.exec(text.trim()) ?? [];
  return Number(count) * (UNITS[unit] ?? 0) || undefined;
}
