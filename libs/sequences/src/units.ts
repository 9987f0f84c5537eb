import { quantityIn } from '#rules/typed-arguments';

/** What a value in one unit is multiplied by to be in another, if they differ by a prefix at most. */
export function factorBetween(from: string, to: string): number | undefined {
  const [a, b] = [plain(from), plain(to)];
  return a === b ? 1 : (quantityIn(`1 ${a}`, b) ?? (1 / Number(quantityIn(`1 ${b}`, a)) || undefined));
}

function plain(unit: string): string {
  return unit.replace(/(ohms?|[ΩΩ])$/i, 'Ohm').replace(/(?<=[VA]) ?(dc|ac)$/i, '');
}
