import type { ToolStep } from '#contracts/safe-state';
import type { ToolDescriptor } from '#contracts/tools';
import { Actions } from '#instruments/device/actions';
import { readProfiles } from '#instruments/profile/profile-files';

export interface ProfileReport {
  /** False for a bad file, or for something left out through a mistake. */
  ok: boolean;
  profiles: {
    key: string;
    tools: Pick<ToolDescriptor, 'name' | 'risk' | 'dangerousAtTimes'>[];
    safeState?: ToolStep[];
    remarks: string[];
  }[];
  problems: string[];
}

export async function checkProfiles(paths: string[]): Promise<ProfileReport> {
  const { profiles, problems } = await readProfiles(paths);
  if (profiles.length + problems.length === 0) problems.push(`There is no profile in ${paths.join(', ')}.`);
  return {
    ok: problems.length === 0 && !profiles.some(({ hasMistakes }) => hasMistakes),
    profiles: profiles.map((profile) => {
      const { tools, safeState, remarks } = new Actions(profile);
      return {
        key: profile.key,
        tools: tools.map(({ name, risk, dangerousAtTimes }) => ({ name, risk, dangerousAtTimes })),
        safeState,
        remarks: [...profile.remarks, ...remarks],
      };
    }),
    problems,
  };
}

export function checkText({ profiles, problems }: ProfileReport): string {
  const lines = profiles.flatMap(({ key, tools, safeState, remarks }) => [
    `${key}: ${tools.length} tools, ${remarks.length} left out`,
    ...tools.map(
      ({ name, risk, dangerousAtTimes: when }) =>
        `  ${name}: ${risk}${when ? `, and dangerous when ${when}` : ''}`,
    ),
    `  Safe state: ${safeState ? safeState.map(({ tool }) => tool).join(', ') || 'none is needed' : 'none, so give one in bench.yaml'}`,
    ...remarks,
  ]);
  return [...lines, ...problems].join('\n');
}
