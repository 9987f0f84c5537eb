import { readdir, realpath, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { BenchgateError, messageOf } from '#contracts/errors';
import type { Profile } from './profile.js';
import { readProfile } from './read-profile.js';

/**
 * Reads files, and the YAML files in and below folders. A bad file is a problem and the rest load; a
 * path that does not exist throws `invalid_config`. Of two profiles with one key, the later counts.
 */
export async function readProfiles(paths: string[]): Promise<{ profiles: Profile[]; problems: string[] }> {
  const problems: string[] = [];
  const byKey = new Map<string, { profile: Profile; file: string }>();
  for (const path of paths) {
    for (const file of await profileFilesAt(path)) {
      try {
        const profile = await readProfile(file);
        const earlier = byKey.get(profile.key);
        if (earlier) problems.push(`${file}: it replaces ${earlier.file}, whose key is also ${profile.key}`);
        byKey.set(profile.key, { profile, file });
      } catch (error) {
        if (!(error instanceof BenchgateError)) throw error;
        problems.push(error.message);
      }
    }
  }
  return { profiles: [...byKey.values()].map(({ profile }) => profile), problems };
}

/** The file itself, or those of a folder in order of name. */
export async function profileFilesAt(path: string): Promise<string[]> {
  try {
    return (await stat(path)).isDirectory() ? await filesIn(path, new Set()) : [path];
  } catch (error) {
    throw new BenchgateError('invalid_config', `Cannot read ${path}: ${messageOf(error)}`);
  }
}

async function filesIn(folder: string, visited: Set<string>): Promise<string[]> {
  // A link may lead back to a folder above it.
  const real = await realpath(folder);
  if (visited.has(real)) return [];
  visited.add(real);

  const files: string[] = [];
  // Names that start with a dot are those of editors, Git and macOS.
  for (const name of (await readdir(folder)).filter((entry) => !/^[_.]/.test(entry)).sort()) {
    const path = join(folder, name);
    const found = await stat(path).catch(() => undefined);
    if (found?.isDirectory()) files.push(...(await filesIn(path, visited)));
    else if (/\.ya?ml$/i.test(name)) files.push(path);
  }
  return files;
}
