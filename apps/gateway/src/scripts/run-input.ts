import { z } from 'zod';
import { LIMITS, SCRIPT_LIMITS } from '#contracts/limits';

export const codeSchema = z
  .string()
  .max(SCRIPT_LIMITS.sourceCharacters)
  .refine((code) => code.isWellFormed() && !code.includes('\0'), 'must be text, without NUL characters');

export const RUN_DESCRIPTION = `Run JavaScript on a bench, next to its devices: a whole sweep or measurement in one call. The code is the body of an async function, and what it returns is the result.
- await mcp.tools.NAME({...}) calls a tool, by <kind>__<tool> or its bare name, without "bench". mcp.devices.DEVICE.NAME tells twins apart. A failed call throws an error with a "code".
- mcp.args; await mcp.sleep(ms); mcp.progress(done, total, message); console.log.
- mcp.record({...}) saves a row of measurements, which survives a failure and can be read mid-run.
There are no imports, files, network or timers. Every call is real and recorded, and an error undoes none. get_capabilities gives the tools as TypeScript.`;

export const runInputSchema = z
  .strictObject({
    code: codeSchema.optional().describe('The script.'),
    script: z
      .string()
      .max(100)
      .optional()
      .describe('Or a saved one: "name" for its latest version, or "name@3".'),
    args: z.record(z.string(), z.unknown()).optional().describe('Becomes mcp.args.'),
    bench: z
      .string()
      .nullish()
      .describe('The bench, or "bench/device" for that device alone. Needed when you can use several.'),
    timeout_ms: z
      .int()
      .min(1)
      .max(LIMITS.maxJobMs)
      .default(LIMITS.defaultToolTimeoutMs)
      .describe(
        'It is stopped after this long, so allow for all of its calls and sleeps. A long run becomes a job.',
      ),
    read_only: z
      .boolean()
      .optional()
      .describe('Give it only read-only tools. It then takes no hold and locks no device.'),
    background: z.boolean().optional().describe('Answer at once with a job_id for get_job.'),
  })
  .refine(
    ({ code, script }) => (code === undefined) !== (script === undefined),
    'Give "code" or "script", not both',
  );
