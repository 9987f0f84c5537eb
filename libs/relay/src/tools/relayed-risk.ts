import { isJsonObject, type JsonObject } from '#contracts/json';
import type { Risk } from '#contracts/tools';
import { respell } from '#rules/tool-names';

const RUNS_ANYTHING =
  /(^|_)(javascript|js|python|lua|tcl|script|eval|evaluate|exec|execute|shell|bash|powershell|scpi|command|cmd|sequence|(run|send|write|query)_(code|raw)|raw_(write|query))s?(_|$)/;
const ONLY_LOOKS_UP = /^(get|list|search|describe|find|related)_/;
const TAKES_CODE = /^(code|script|javascript|scpi|scpi_command|command|cmd)$/;

/** A server's hints can raise a tool's risk. They lower it only if they are trusted, and never for a tool that runs code. */
export function relayedRisk(
  name: string,
  inputSchema: JsonObject,
  hints: JsonObject,
  trustHints: boolean,
): Risk {
  if (hints.destructiveHint === true || runsCode(respell(name), inputSchema)) return 'dangerous';
  return trustHints && hints.readOnlyHint === true ? 'read-only' : 'write';
}

/** Such a tool can do all that the others can, past their limits and denials. */
function runsCode(name: string, { properties }: JsonObject): boolean {
  if (ONLY_LOOKS_UP.test(name)) return false;
  const isFreeText = (schema: unknown): boolean =>
    isJsonObject(schema) && schema.type === 'string' && !schema.enum;
  return (
    RUNS_ANYTHING.test(name) ||
    Object.entries(isJsonObject(properties) ? properties : {}).some(
      ([argument, schema]) => TAKES_CODE.test(respell(argument)) && isFreeText(schema),
    )
  );
}
