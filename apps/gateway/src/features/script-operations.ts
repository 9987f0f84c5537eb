import { Injectable } from '@nestjs/common';
import { z } from 'zod';
import type { JsonObject } from '#contracts/json';
import { nameSchema, textSchema } from '#contracts/names';
import { codeSchema } from '../scripts/run-input.js';
import { SavedScripts, type ScriptSummary } from '../scripts/saved-scripts.js';
import { operation, type Feature } from './operation.js';

const parametersSchema = z.record(z.string(), z.unknown());

const summarySchema = z.object({
  name: z.string(),
  version: z.number(),
  description: z.string(),
  parameters: parametersSchema.optional(),
  user: z.string().describe('Who saved this version.'),
  createdAt: z.date(),
});

@Injectable()
export class ScriptOperations implements Feature {
  readonly operations = [
    operation({
      name: 'save_script',
      description:
        'Save a script for the team, as the next version of that name. run_javascript runs it on any bench, by "script".',
      permission: 'writer',
      route: 'POST /scripts',
      tool: true,
      input: z.strictObject({
        name: nameSchema.refine((name) => !/\.[cm]?[jt]s$/.test(name), "leave out the file's ending"),
        code: codeSchema.describe('As for run_javascript.'),
        description: textSchema(1000).optional(),
        parameters: parametersSchema
          .optional()
          .describe('The JSON Schema of mcp.args, of type "object". A property may have a "default".'),
      }),
      output: summarySchema,
      run: async (caller, draft) => shown(await this.scripts.save(caller, draft)),
    }),
    operation({
      name: 'list_scripts',
      description: 'List the saved scripts with their parameters.',
      permission: 'user',
      route: 'GET /scripts',
      tool: true,
      basic: true,
      input: z.strictObject({}),
      output: z.object({ scripts: z.array(summarySchema) }),
      run: async () => ({ scripts: (await this.scripts.latest()).map(shown) }),
    }),
    operation({
      name: 'get_script',
      description: "Show a saved script's source and its versions.",
      permission: 'user',
      route: 'GET /scripts/:script',
      tool: true,
      basic: true,
      input: z.strictObject({ script: z.string().max(100).describe('"name", or "name@3".') }),
      output: summarySchema.extend({
        code: z.string(),
        versions: z.array(summarySchema.omit({ name: true, parameters: true })),
      }),
      run: async (_, { script }) => {
        const found = await this.scripts.find(script);
        return { ...shown(found), code: found.code, versions: await this.scripts.versions(found.name) };
      },
    }),
    operation({
      name: 'remove_script',
      description: 'Remove a saved script with all its versions. The history keeps the source of each run.',
      permission: 'writer',
      route: 'DELETE /scripts/:script',
      input: z.strictObject({ script: nameSchema }),
      output: z.object({ name: z.string() }),
      run: (caller, { script }) => this.scripts.remove(caller, script).then(() => ({ name: script })),
    }),
  ];

  constructor(private readonly scripts: SavedScripts) {}
}

function shown(script: ScriptSummary): z.input<typeof summarySchema> {
  return {
    ...script,
    parameters: script.parameters === null ? undefined : (JSON.parse(script.parameters) as JsonObject),
  };
}
