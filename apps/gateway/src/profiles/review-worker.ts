// Runs on a thread of its own: a draft's size and its patterns are its author's choice.
import { parentPort, workerData } from 'node:worker_threads';
import { DRAFT_LIMITS, LIMITS } from '#contracts/limits';
import { Actions, axisQueriesOf, setupOf, type Action } from '#instruments/device/actions';
import { matchesIdentity } from '#instruments/profile/identity';
import type { Parameter, Parameters } from '#instruments/profile/profile';
import { parseProfile } from '#instruments/profile/read-profile';
import { CHECK_IDENTITY, SEND_SCPI, toolOfSequence } from '#contracts/instruments';
import { propertiesOf } from '#contracts/json';
import { aboutSchema, type Review, type Reviewed, type ReviewRequest } from './review.js';

const FILE_NAME = 'yaml';
/** These could make the text read otherwise to a person than to an edge. */
const MISLEADING = /[^\P{Cc}\n\r\t]|[\p{Surrogate}\u2028-\u202e\u2066-\u2069]/u;

type ReviewedTool = Review['tools'][number];

function assertPlain(text: string): void {
  const found = MISLEADING.exec(text);
  if (!found) return;
  const line = text.slice(0, found.index).split('\n').length;
  const code = found[0].charCodeAt(0).toString(16).padStart(4, '0');
  throw new Error(`${FILE_NAME}:${line}: remove the invisible character U+${code.toUpperCase()}`);
}

function reviewedTool({ tool, partOf, does }: Action): ReviewedTool {
  const exchange = typeof does === 'object' && 'template' in does ? does : undefined;
  const phrases = exchange ? [...setupOf(exchange), ...axisQueriesOf(exchange), exchange] : [];
  const sequence = profile.sequences.find(({ name }) => toolOfSequence(name) === tool.name);
  const command = profile.commands.find(({ name }) => name === tool.name);
  const params: Parameters = exchange?.params ?? sequence?.params ?? command?.params ?? new Map();
  const { ramp } = tool.sweep ?? {};
  return {
    name: tool.name,
    description: tool.description,
    risk: tool.risk,
    dangerousAtTimes: tool.dangerousAtTimes || undefined,
    flagged: command?.isDangerous,
    partOf,
    sends: phrases.map(({ template }) => template),
    steps: ramp ? [ramp.start, ramp.check, ramp.stop] : (tool.sequence?.steps.map(stepText) ?? []),
    parameters: [...params]
      .filter(([name]) => Object.hasOwn(propertiesOf(tool.inputSchema), name))
      .map(([name, parameter]) => ({
        ...parameter,
        name,
        default: parameter.default?.toString(),
        choices: parameter.choices && [...parameter.choices].map(([label, sent]) => ({ label, sent })),
        unbounded: exchange !== undefined && tool.risk !== 'read-only' && isOpenEnded(parameter),
      })),
  };
}

/** Free text counts, since a number can be written as that. */
function isOpenEnded({ type, choices, min, max }: Parameter): boolean {
  return type !== 'bool' && !choices && (type === 'string' || min === undefined || max === undefined);
}

function stepText({ tool, args = {} }: { tool: string; args?: Record<string, unknown> }): string {
  return [tool, ...Object.entries(args).map(([name, value]) => `${name}=${String(value)}`)].join(' ');
}

const { yaml, identities } = workerData as ReviewRequest;
assertPlain(yaml);
const profile = parseProfile(yaml, FILE_NAME);
const { key, sha256, identity, settings } = profile;
// A file would take its key from its name, which a draft lacks.
if (!profile.manufacturer || !profile.model || key.length > DRAFT_LIMITS.keyCharacters)
  throw new Error(
    `${FILE_NAME}:1: "instrument" needs a manufacturer and a model, of at most ${DRAFT_LIMITS.keyCharacters} characters together`,
  );
const actions = new Actions(profile);
if (actions.tools.length > LIMITS.toolsPerDevice)
  throw new Error(`it gives more than ${LIMITS.toolsPerDevice} tools`);
const tools = [...actions.byName.values()]
  .filter(({ tool }) => ![CHECK_IDENTITY, SEND_SCPI].includes(tool.name))
  .map(reviewedTool);
const remarks = [...profile.remarks, ...actions.remarks];
if (tools.length === 0) throw new Error(['it has no command that can be used', ...remarks].join('\n'));
parentPort?.postMessage({
  key,
  sha256,
  about: aboutSchema.parse(profile),
  review: { ...settings, identity, safeState: actions.safeState?.map(stepText), tools, remarks },
  matched: identities.filter((reply) => matchesIdentity(profile, reply)),
} satisfies Reviewed);
