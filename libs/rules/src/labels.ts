/** Whether a bench has every wanted label. Case does not matter, so "B12" cannot slip past a rule for "b12". */
export function hasLabels(labels: Record<string, string>, wanted: Record<string, string>): boolean {
  const same = (a: string, b: string): boolean => a.trim().toLowerCase() === b.trim().toLowerCase();
  return Object.entries(wanted).every(([key, value]) =>
    Object.entries(labels).some((label) => same(label[0], key) && same(label[1], value)),
  );
}
