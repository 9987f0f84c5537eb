import { BenchgateError } from '#contracts/errors';
import { nameSchema } from '#contracts/names';
import { recoverAdmin } from '#gateway/start';
import { defaultDataDir } from './data-dir.js';

export async function recover(typedName: string, flags: { dataDir?: string; json?: true }): Promise<void> {
  const user = nameSchema.safeParse(typedName).data;
  if (!user)
    throw new BenchgateError('invalid_arguments', `${JSON.stringify(typedName)} cannot be a user's name.`);
  const seed = { user, role: 'admin', tokens: { recovered: { admin: true, danger: 'ask' } } } as const;
  const { passwords, tokens } = await recoverAdmin(flags.dataDir ?? defaultDataDir('gateway'), seed);
  const [password = '', token = ''] = [passwords[user], tokens.recovered];
  console.log(
    flags.json
      ? JSON.stringify({ user, password, token })
      : `${user} is an admin. Shown only now:\n  password ${password}\n  token    ${token}`,
  );
}
