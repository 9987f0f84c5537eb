import { z } from 'zod';
import { settingsSchema } from '../../apps/gateway/src/config.ts';
import { flagOf, OTHER_VARIABLES, variableOf } from '../../apps/gateway/src/setting-names.ts';

const code = (value: unknown) => (value === undefined || value === '' ? '' : `\`${String(value)}\``);
const row = (...cells: string[]) => `| ${cells.map((cell) => cell.replaceAll('|', '\\|')).join(' | ')} |`;

function settingRow([name, schema]: [string, z.ZodType]): string {
  const facts = z.toJSONSchema(schema, { io: 'input' });
  if (!facts.description) throw new Error(`The setting ${name} needs a .describe()`);
  const names = [variableOf(name), flagOf(name)].map(code).filter(Boolean).join(', ');
  return row(names, code(schema.safeParse(undefined).data), `${facts.description} ${bounds(facts)}`);
}

function bounds({ minimum, exclusiveMinimum, maximum, minLength }: z.core.JSONSchema.BaseSchema): string {
  const parts = [
    minLength !== undefined && `at least ${minLength} characters`,
    minimum !== undefined && `at least ${minimum}`,
    exclusiveMinimum !== undefined && `above ${exclusiveMinimum}`,
    maximum !== undefined && maximum < Number.MAX_SAFE_INTEGER && `at most ${maximum}`,
  ].filter(Boolean);
  return parts.length > 0 ? `${parts.join(', ').replace('a', 'A')}.` : '';
}

export function configurationPage(): string {
  return `<!-- Generated from apps/gateway/src/config.ts by "./dev test test/docs -u". -->

# Configuration

\`gateway\`, \`up\` and \`demo\` check these settings before they open anything, and name each one that is wrong. A flag
beats its variable, and an empty variable counts as unset. An edge is set up by [bench.yaml](running.md#benchyaml), and
reads \`BENCHGATE_DATA_DIR\` too.

A \`BENCHGATE_\` variable that is within two letters of a setting stops the start as a misspelling. Any other unknown one
is logged and ignored.

| Setting | Default | Meaning |
| - | - | - |
${Object.entries(settingsSchema.shape).map(settingRow).join('\n')}

## Other variables

| Variable | Meaning |
| - | - |
${Object.entries(OTHER_VARIABLES)
  .map(([name, meaning]) => row(code(name), meaning))
  .join('\n')}
`;
}
