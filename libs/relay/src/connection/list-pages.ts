import type { Client } from '@modelcontextprotocol/client';
import { z } from 'zod';
import { LIMITS } from '#contracts/limits';

const MOST_PAGES = 200;
const MOST_CHARACTERS = 4 * 1024 * 1024;
const LISTED_WITHIN_MS = 20_000;

/** Looser than the SDK's own, which would refuse the whole list for one bad tool. */
const pageSchema = z.object({ tools: z.array(z.unknown()), nextCursor: z.string().nullish() });

/** Every entry of a server's tool list, unchecked. Part of a list is never passed off as the whole. */
export async function listPages(client: Client): Promise<unknown[]> {
  const signal = AbortSignal.timeout(LISTED_WITHIN_MS);
  const entries: unknown[] = [];
  const cursors = new Set<string>();
  let characters = 0;
  for (let cursor: string | undefined; ;) {
    const params = cursor === undefined ? {} : { cursor };
    const page = await client.request({ method: 'tools/list', params }, pageSchema, { signal });
    characters += JSON.stringify(page.tools).length;
    if (entries.length + page.tools.length > LIMITS.toolsPerDevice || characters > MOST_CHARACTERS)
      throw new Error(`It lists more than ${LIMITS.toolsPerDevice} tools or ${MOST_CHARACTERS} characters`);
    entries.push(...page.tools);
    cursor = page.nextCursor ?? undefined;
    // A cursor that comes round again leads to nothing new.
    if (cursor === undefined || cursors.has(cursor)) return entries;
    if (cursors.add(cursor).size >= MOST_PAGES)
      throw new Error(`Its tool list has more than ${MOST_PAGES} pages`);
  }
}
