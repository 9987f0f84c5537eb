import { randomUUID } from 'node:crypto';
import { mkdir, readdir, readFile, writeFile } from 'node:fs/promises';
import { basename, join, resolve } from 'node:path';
import { BenchgateError, messageOf } from '#contracts/errors';
import { packagePath } from '#contracts/package-path';
import { kindFromName } from '#frontpanel/package/app-kind';
import { publicToolName } from '#rules/tool-names';

export interface NewApp {
  folder: string;
  kind: string;
  files: string[];
}

const TEMPLATE = packagePath('templates/app');

/** Under their real names, npm would drop the first, and take the second for a package of its own. */
const RENAMED: Record<string, string> = {
  gitignore: '.gitignore',
  'package.template.json': 'package.json',
  'tsconfig.template.json': 'tsconfig.json',
};

/** The app is named after its folder, which must be new, empty or a fresh Git repository. */
export async function newApp(path: string): Promise<NewApp> {
  const folder = resolve(path);
  const name = basename(folder);
  const { success, data: kind, error } = kindFromName.safeParse(name);
  if (!success)
    throw new BenchgateError('invalid_arguments', `The name "${name}" ${error.issues[0]?.message ?? ''}.`);

  const files = await fillTemplate({
    APP_KIND: kind,
    APP_GUID: randomUUID(),
    SET_LEVEL_TOOL: publicToolName(kind, 'set_level'),
  });
  try {
    await mkdir(folder, { recursive: true });
    if ((await readdir(folder)).some((entry) => entry !== '.git')) throw new Error('it is not empty');
    for (const [file, text] of files) await writeFile(join(folder, file), text, { flag: 'wx' });
  } catch (cause) {
    throw new BenchgateError('conflict', `Cannot make an app in ${folder}: ${messageOf(cause)}.`);
  }
  return { folder, kind, files: [...files.keys()].sort() };
}

async function fillTemplate(values: Record<string, string>): Promise<Map<string, string>> {
  const files = new Map<string, string>();
  for (const name of await readdir(TEMPLATE)) {
    const text = await readFile(join(TEMPLATE, name), 'utf8');
    files.set(
      RENAMED[name] ?? name,
      text.replace(/\b[A-Z]+_[A-Z_]+\b/g, (word) => values[word] ?? word),
    );
  }
  return files;
}

export function newAppText({ folder, kind }: NewApp): string {
  return [
    `Wrote the app ${kind} to ${folder}. In that folder:`,
    '  node --test                        tests the driver',
    '  benchgate app check .              starts the app on a simulated board',
    '  benchgate up --config bench.yaml   serves it to an AI client',
  ].join('\n');
}
