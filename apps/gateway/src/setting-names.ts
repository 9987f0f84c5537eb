const PREFIX = 'BENCHGATE_';
const MOST_TYPOS = 2;

/** What else of benchgate reads or sets in an environment that a gateway may share. */
export const OTHER_VARIABLES: Record<string, string> = {
  BENCHGATE_LOG_LEVEL:
    'For gateways and edges: `trace`, `debug`, `info` (the default), `warn`, `error`, `fatal` or `silent`.',
  BENCHGATE_FRONTPANEL_LIB: "For an edge: the [FrontPanel SDK](boards.md)'s library file.",
  BENCHGATE_URL: "For client commands: the gateway's URL.",
  BENCHGATE_TOKEN: 'For client commands: your token.',
  BENCHGATE_BENCH: 'Set by `benchgate reserve` for its command: the benches that it holds.',
  BENCHGATE_RESERVATION: "Set likewise: the reservation's id.",
};

export function flagOf(setting: string): string | undefined {
  if (setting === setting.toUpperCase()) return undefined;
  return `--${setting.replace(/[A-Z]/g, '-$&').toLowerCase()}`;
}

export function variableOf(setting: string): string {
  return flagOf(setting)?.replace('--', PREFIX).replaceAll('-', '_').toUpperCase() ?? setting;
}

/** The variables in benchgate's name that nothing reads, each with the setting that it nearly spells. */
export function unknownVariables(
  environment: NodeJS.ProcessEnv,
  known: string[],
): { name: string; meant?: string }[] {
  return Object.keys(environment)
    .filter((name) => name.startsWith(PREFIX) && environment[name])
    .filter((name) => !known.includes(name) && !(name in OTHER_VARIABLES))
    .map((name) => ({ name, meant: nearest(name, known) }));
}

function nearest(name: string, known: string[]): string | undefined {
  for (let typos = 0; typos <= MOST_TYPOS; typos++) {
    const found = known.find((setting) => isWithin(typos, bare(name), bare(setting)));
    if (found) return found;
  }
  return undefined;
}

/** Without the prefix, so that BENCHGATE_DATABASE_URL is taken for DATABASE_URL. */
function bare(name: string): string {
  return name.replace(PREFIX, '').toUpperCase();
}

/** Whether this many added, dropped or changed letters turn one text into the other. */
function isWithin(typos: number, a: string, b: string): boolean {
  if (a === b) return true;
  const [restOfA, restOfB] = [a.slice(1), b.slice(1)];
  if (a[0] === b[0]) return isWithin(typos, restOfA, restOfB);
  return (
    typos > 0 &&
    (isWithin(typos - 1, restOfA, b) ||
      isWithin(typos - 1, a, restOfB) ||
      isWithin(typos - 1, restOfA, restOfB))
  );
}
