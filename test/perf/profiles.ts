import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { readProfiles } from '#instruments/profile/profile-files';
import type { Scratch } from '../support/scratch.ts';

const PROFILES = 500;

const command = (model: number, n: number): string => `  level_${n}:
    getter: "[:SOURce]:M${model}:LEVel${n}[:AMPLitude]?"
    setter: "[:SOURce]:M${model}:LEVel${n}[:AMPLitude] {value}"
    type: property
    params:
      value:
        type: float
        unit: V
        min: -${n}
        max: ${model + n}
    returns:
      type: float
      unit: V
    description: "Level ${n} of model ${model}"
`;

/** The first reading of a library of distinct profiles of 10 to 40 KB. */
export async function profiles(scratch: Scratch): Promise<void> {
  const folder = scratch.folder();
  let bytes = 0;
  for (let model = 0; model < PROFILES; model++) {
    const commands = Array.from({ length: 33 + (model % 95) }, (_, n) => command(model, n));
    const text = `instrument: { manufacturer: Acme, model: M${model} }
identity: { pattern: "ACME,M${model}," }
commands:\n${commands.join('')}`;
    writeFileSync(join(folder, `${model}.yaml`), text);
    bytes += text.length;
  }
  const start = performance.now();
  const read = await readProfiles([folder]);
  const ms = Math.round(performance.now() - start);
  const [fault] = [...read.problems, ...read.profiles.flatMap(({ remarks }) => remarks)];
  if (fault) throw new Error(fault);
  console.table({ [`${read.profiles.length} profiles`]: { MB: Math.round(bytes / 1e6), ms } });
}
