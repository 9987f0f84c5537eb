import { BenchgateError } from '#contracts/errors';
import { getterOf, toolOfSequence, type InstrumentTool } from '#contracts/instruments';
import { LIMITS } from '#contracts/limits';
import type { ToolDescriptor } from '#contracts/tools';
import { highestRisk } from '#rules/call-risk';
import { schemaOf } from '../codec/parameter-schema.js';
import { placeholdersOf } from '../codec/template.js';
import type { Parameter, ProfileSequence } from '../profile/profile.js';
import { stepReads } from '../profile/read-sequence.js';
import { meansOff } from '../safety/effects.js';
import { unitsOf } from '../scpi/message.js';
import type { Action, Actions } from './actions.js';

const TEXT = { type: 'string', elementType: 'string', separator: ',' } as const;
const CAPTURE: Parameter = { type: 'string', description: '' };

type PublishedStep = NonNullable<InstrumentTool['sequence']>['steps'][number];

/** The tool of a profile's sequence, and the parts that send its raw steps. */
export function sequenceActions(sequence: ProfileSequence, actions: Actions): Action[] {
  const name = toolOfSequence(sequence.name);
  const parts: Action[] = [];
  const steps: (PublishedStep & { action?: Action })[] = sequence.steps.map((step, index) => {
    const { capture } = step;
    if ('command' in step) {
      const command = actions.profile.commands.find((each) => each.name === step.command);
      const tool =
        command?.isProperty && stepReads(command, Object.keys(step.args))
          ? getterOf(step.command)
          : step.command;
      return { tool, args: step.args, capture, action: actions.byName.get(tool) };
    }
    const used = placeholdersOf(step.scpi);
    const params = new Map(used.map((each) => [each, sequence.params.get(each) ?? CAPTURE]));
    const isAnswered = capture !== undefined || unitsOf(step.scpi).some(({ isQuery }) => isQuery);
    const does = { name, params, template: step.scpi, returns: isAnswered ? TEXT : undefined };
    const action = { ...actions.describe(`${name}_step_${index + 1}`, '', does), partOf: name };
    parts.push(action);
    const args = Object.fromEntries(used.map((each) => [each, `{${each}}`]));
    return { tool: action.tool.name, args, capture, action };
  });
  const tools: ToolDescriptor[] = [];
  for (const { tool, args, action } of steps) {
    if (!action || action.tool.sweep?.required) {
      actions.remarks.push(`Sequence ${sequence.name} is left out: ${tool} cannot be called directly.`);
      return [];
    }
    const { switches } = action.tool;
    const isOff = typeof switches === 'object' && meansOff([args[switches.argument] ?? '']);
    tools.push(isOff ? { ...action.tool, dangerousAtTimes: undefined } : action.tool);
  }
  const risk = highestRisk(tools.map((tool) => ({ tool })));
  const timeoutMs = tools.reduce((sum, tool) => sum + tool.timeoutMs, 1000);
  const tool: ToolDescriptor = {
    name,
    description: `${sequence.description}${risk === 'dangerous' ? ' (destructive)' : ''}`,
    inputSchema: schemaOf(sequence.params, [...sequence.params.keys()]),
    risk,
    dangerousAtTimes: tools.find(({ dangerousAtTimes }) => dangerousAtTimes)?.dangerousAtTimes,
    timeoutMs: Math.min(timeoutMs, LIMITS.maxToolTimeoutMs),
    sequence: {
      steps: steps.map(({ tool, args, capture }) => ({ tool, args, capture })),
      returns: sequence.returns,
    },
  };
  return [
    {
      tool,
      does: new BenchgateError('invalid_arguments', `${sequence.name} is a sequence. Use execute_sequence.`),
    },
    ...parts,
  ];
}
