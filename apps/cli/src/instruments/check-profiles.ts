import { readProfiles } from '#instruments/profile/profile-files';

export interface ProfileReport {
  /** False for a bad file, or for something left out through a mistake. */
  ok: boolean;
  profiles: { key: string; commands: number; sequences: number; remarks: string[] }[];
  problems: string[];
}

export async function checkProfiles(paths: string[]): Promise<ProfileReport> {
  const { profiles, problems } = await readProfiles(paths);
  if (profiles.length + problems.length === 0) problems.push(`There is no profile in ${paths.join(', ')}.`);
  return {
    ok: problems.length === 0 && !profiles.some(({ hasMistakes }) => hasMistakes),
    profiles: profiles.map(({ key, commands, sequences, remarks }) => ({
      key,
      commands: commands.length,
      sequences: sequences.length,
      remarks,
    })),
    problems,
  };
}

export function checkText({ profiles, problems }: ProfileReport): string {
  const lines = profiles.flatMap(({ key, commands, sequences, remarks }) => [
    `${key}: commands ${commands}, sequences ${sequences}, left out ${remarks.length}`,
    ...remarks.map((remark) => `  ${remark}`),
  ]);
  return [...lines, ...problems].join('\n');
}
