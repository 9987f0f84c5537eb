import { packagePath } from '#contracts/package-path';
import { profileFilesAt } from '#instruments/profile/profile-files';
import { parseProfile } from '#instruments/profile/read-profile';
import { readConfigFile } from '#rules/config-file';
import { aboutSchema, type About } from './review.js';

/** A profile that every bench has. */
export interface LabProfile {
  key: string;
  sha256: string;
  yaml: string;
  about: About;
}

let reading: Promise<LabProfile[]> | undefined;

/** Those of the gateway's version, which an edge of the same version has too. */
export function builtInProfiles(): Promise<LabProfile[]> {
  return (reading ??= profileFilesAt(packagePath('profiles')).then((files) => Promise.all(files.map(read))));
}

async function read(file: string): Promise<LabProfile> {
  const yaml = await readConfigFile(file);
  const profile = parseProfile(yaml, file);
  return { key: profile.key, sha256: profile.sha256, yaml, about: aboutSchema.parse(profile) };
}
