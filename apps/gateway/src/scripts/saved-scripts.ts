import { Injectable } from '@nestjs/common';
import { BenchgateError, messageOf } from '#contracts/errors';
import { isJsonObject, propertiesOf, type JsonObject } from '#contracts/json';
import { SCRIPT_LIMITS } from '#contracts/limits';
import { validatorFor, type Validator } from '#rules/schemas';
import { assertScriptSyntax } from '#rules/script-source';
import { EventBus } from '../events/event-bus.js';
import { hasAdminScope, type Caller } from '../identity/caller.js';
import { Database } from '../storage/database.js';
import type { Script } from '../storage/generated/client.js';
import { Mirror, type Transaction } from '../storage/mirror.js';

export type ScriptSummary = Omit<Script, 'code'>;

interface Draft {
  name: string;
  code: string;
  description?: string;
  parameters?: JsonObject;
}

/** The team's scripts. Anyone may run one, with their own access, so only its author or an admin may change it. */
@Injectable()
export class SavedScripts {
  constructor(
    private readonly database: Database,
    private readonly mirror: Mirror,
    private readonly events: EventBus,
  ) {}

  /** What is not given stays as in the last version. Saving the same again makes no new one. */
  save(caller: Caller, { name, code, ...given }: Draft): Promise<Script> {
    assertScriptSyntax(code);
    if (given.parameters) assertUsable(given.parameters);
    return this.change(caller, name, async ({ script }) => {
      const last = await script.findFirst({ where: { name }, orderBy: { version: 'desc' } });
      const kept = last?.removed ? undefined : last;
      const description = given.description ?? kept?.description ?? '';
      const parameters = given.parameters ? JSON.stringify(given.parameters) : (kept?.parameters ?? null);
      if (kept?.code === code && kept.description === description && kept.parameters === parameters)
        return kept;
      if ((await script.count({ where: { removed: false } })) >= SCRIPT_LIMITS.savedVersions)
        throw new BenchgateError(
          'limit_exceeded',
          `${SCRIPT_LIMITS.savedVersions} script versions are saved. Remove some.`,
        );
      const version = (last?.version ?? 0) + 1;
      return script.create({
        data: { name, version, code, description, parameters, user: caller.user.name },
      });
    });
  }

  /** By `name`, or `name@version`. */
  async find(reference: string): Promise<Script> {
    const [, name = '', version] = /^([\w.-]+)(?:@v?(\d{1,9}))?$/.exec(reference.trim().toLowerCase()) ?? [];
    const found = await this.database.prisma.script.findFirst({
      where: { name, version: version === undefined ? undefined : Number(version), removed: false },
      orderBy: { version: 'desc' },
    });
    if (found) return found;
    throw noSuchScript(reference);
  }

  /** The latest version of each, in order of name. */
  latest(): Promise<ScriptSummary[]> {
    return this.database.prisma.$queryRaw<ScriptSummary[]>`
      SELECT DISTINCT ON (name) name, version, description, parameters, user_name AS "user", created_at AS "createdAt"
      FROM scripts WHERE NOT removed ORDER BY name, version DESC`;
  }

  versions(name: string): Promise<ScriptSummary[]> {
    return this.database.prisma.script.findMany({
      where: { name, removed: false },
      omit: { code: true },
      orderBy: { version: 'desc' },
    });
  }

  /** The name stays its author's, since others' jobs may still ask for it. */
  remove(caller: Caller, name: string): Promise<void> {
    return this.change(caller, name, async (transaction) => {
      const data = { removed: true, code: '' };
      const { count } = await transaction.script.updateMany({ where: { name, removed: false }, data });
      if (count === 0) throw noSuchScript(name);
    });
  }

  private async change<T>(
    caller: Caller,
    name: string,
    work: (transaction: Transaction) => Promise<T>,
  ): Promise<T> {
    const result = await this.mirror.change((transaction) =>
      assertAuthor(transaction, caller, name).then(() => work(transaction)),
    );
    this.events.emit('listChanged', 'scripts');
    return result;
  }
}

/** The arguments with their defaults filled in. Throws unless they fit the script's parameters. */
export function argumentsFor({ name, parameters }: Script, given: JsonObject): JsonObject {
  if (parameters === null) return given;
  const schema = JSON.parse(parameters) as JsonObject;
  const defaults = Object.entries(propertiesOf(schema)).flatMap(([key, property]) =>
    isJsonObject(property) && 'default' in property ? [[key, property.default] as const] : [],
  );
  const args = { ...Object.fromEntries(defaults), ...given };
  const problem = argumentsCheck(schema)(args);
  if (!problem) return args;
  throw new BenchgateError(
    'invalid_arguments',
    `"args" do not fit ${name}: ${problem}. Its parameters are ${parameters}`,
  );
}

/** A misspelt argument must not quietly run the script with the default. */
function argumentsCheck(parameters: JsonObject): Validator {
  return validatorFor({ unevaluatedProperties: false, ...parameters });
}

function assertUsable(parameters: JsonObject): void {
  try {
    if (parameters.type !== 'object') throw new Error('It must be a JSON Schema with "type": "object".');
    argumentsCheck(parameters);
  } catch (error) {
    throw new BenchgateError('invalid_arguments', `"parameters": ${messageOf(error)}`);
  }
}

async function assertAuthor({ script }: Transaction, caller: Caller, name: string): Promise<void> {
  const first = await script.findFirst({ where: { name, version: 1 }, select: { user: true } });
  if (!first || first.user === caller.user.name || hasAdminScope(caller)) return;
  throw new BenchgateError(
    'forbidden',
    `The script ${name} is ${first.user}'s. Save yours under another name.`,
  );
}

function noSuchScript(reference: string): BenchgateError {
  return new BenchgateError(
    'not_found',
    `There is no saved script ${JSON.stringify(reference)}. list_scripts shows them.`,
  );
}
