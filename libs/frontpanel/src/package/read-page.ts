import { stripTypeScriptTypes } from 'node:module';
import { posix } from 'node:path';
import { BenchgateError, messageOf } from '#contracts/errors';
import { LIMITS } from '#contracts/limits';
import { readConfigFile } from '#rules/config-file';

/** A comment or an inline script comes first, so that no tag is found inside one. */
const TAGS =
  /<!--.*?-->|<script\b([^>]*)>.*?<\/script\s*>|<link\b([^>]*\brel\s*=\s*["']?stylesheet\b[^>]*)>/gis;
const ADDRESS = /\s(?:src|href)\s*=\s*(?:"([^"]*)"|'([^']*)'|([^\s>]+))/i;

/** An app's page with its own scripts and styles put in, since its frame may load nothing. */
export async function readPage(name: string, locate: (name: string) => string): Promise<string> {
  const read = (path: string): Promise<string> => readConfigFile(path, LIMITS.pageBytes);
  const html = await read(locate(name));
  const inlined: string[] = [];
  for (const [tag, script, link] of html.matchAll(TAGS)) {
    const address = ADDRESS.exec(script ?? link ?? '')
      ?.slice(1)
      .find(Boolean);
    const path = address && locate(posix.join(posix.dirname(name.replaceAll('\\', '/')), address));
    if (!path) inlined.push(tag);
    else if (script === undefined) inlined.push(`<style>${withoutTags(await read(path))}</style>`);
    else
      inlined.push(
        `<script${script.replace(ADDRESS, '')}>${withoutTags(asJavaScript(path, await read(path)))}</script>`,
      );
  }
  let next = 0;
  const page = html.replace(TAGS, () => String(inlined[next++]));
  if (Buffer.byteLength(page) <= LIMITS.pageBytes) return page;
  throw new BenchgateError(
    'invalid_config',
    `${name} is larger than ${LIMITS.pageBytes} bytes with its scripts and styles.`,
  );
}

function asJavaScript(path: string, source: string): string {
  try {
    return /\.m?ts$/i.test(path) ? stripTypeScriptTypes(source) : source;
  } catch (error) {
    throw new BenchgateError('invalid_config', `${path}: ${messageOf(error)}`);
  }
}

/** The same in a string, but it no longer ends the element. */
function withoutTags(source: string): string {
  return source.replace(/<(\/script|\/style|!--)/gi, '<\\$1');
}
