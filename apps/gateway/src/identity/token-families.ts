import type { Transaction } from '../storage/mirror.js';

/** These tokens, those that they made, and theirs. */
export async function familiesOf(transaction: Transaction, ids: string[]): Promise<string[]> {
  const rows = await transaction.$queryRaw<{ id: string }[]>`
    WITH RECURSIVE family (id) AS (
      SELECT unnest(${ids}::uuid[]) UNION SELECT tokens.id FROM tokens JOIN family ON parent_id = family.id
    ) SELECT id FROM family`;
  return rows.map((row) => row.id);
}

/** Their open invitations go too. Resolves with the ids of all the tokens. */
export async function revokeFamilies(transaction: Transaction, ids: string[]): Promise<string[]> {
  const family = await familiesOf(transaction, ids);
  await transaction.$executeRaw`UPDATE tokens SET revoked_at = now() WHERE id = ANY(${family}::uuid[]) AND revoked_at IS NULL`;
  await transaction.$executeRaw`DELETE FROM invitations WHERE token_id = ANY(${family}::uuid[])`;
  return family;
}
