import { propertiesOf, type JsonObject } from '#contracts/json';
import type { Risk } from '#contracts/tools';
import { followReference } from '#rules/schema-cost';
import { respell } from '#rules/tool-names';
import { subschemas } from './subschemas.js';

const RUNS_ANYTHING =
  /(^|_)(javascript|js|python|lua|tcl|script|eval|evaluate|exec|execute|shell|bash|powershell|scpi|command|cmd|sequence|(run|send|write|query)_(code|raw)|raw_(write|query))s?(_|$)/;
const ONLY_LOOKS_UP = /^(list|search|describe|find|related)_/;
const TAKES_CODE = /^(code|script|javascript|scpi|scpi_command|command|cmd)s?$/;

/** A server's hints can raise a tool's risk. They lower it only if they are trusted, and never for a tool that runs code. */
export function relayedRisk(
  name: string,
  inputSchema: JsonObject,
  hints: JsonObject,
  trustHints: boolean,
): Risk {
  if (hints.destructiveHint === true || runsCode(wordsOf(name), inputSchema)) return 'dangerous';
  return trustHints && hints.readOnlyHint === true ? 'read-only' : 'write';
}

/** Such a tool can do all that the others can, past their limits and denials. */
function runsCode(name: string, root: JsonObject): boolean {
  if (ONLY_LOOKS_UP.test(name)) return false;
  if (RUNS_ANYTHING.test(name) && !name.startsWith('get_')) return true;
  return subschemas(root)
    .flatMap(([part]) => Object.entries(propertiesOf(part)))
    .some(([argument, schema]) => TAKES_CODE.test(wordsOf(argument)) && takesFreeText(schema, root));
}

function takesFreeText(schema: unknown, root: JsonObject, followed = new Set<string>()): boolean {
  return subschemas(schema).some(([part]) => {
    const { $ref, type } = part;
    if (part.enum || 'const' in part) return false;
    if (typeof $ref !== 'string' || followed.has($ref)) return [type].flat().includes('string');
    return takesFreeText(followReference(root, $ref), root, followed.add($ref));
  });
}

/** `sendSCPICommand` has three. */
function wordsOf(name: string): string {
  return respell(name.replace(/([A-Z])([A-Z][a-z])/g, '$1_$2'));
}
