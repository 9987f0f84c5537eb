import { createHash } from 'node:crypto';
import type { BenchCatalog, PublishedDevice } from '#contracts/catalog';
import { messageOf } from '#contracts/errors';
import { SEND_SCPI } from '#contracts/instruments';
import type { JsonObject } from '#contracts/json';
import type { ToolDescriptor } from '#contracts/tools';
import { riskOfCall } from '#rules/call-risk';
import { commandMeant } from '#rules/find-command';
import { revocation } from '#rules/overrides';
import { validatorFor } from '#rules/schemas';
import { typedArguments } from '#rules/typed-arguments';
import type { Basis } from './record.js';
import type { CallStep, Remark, Sequence, Step } from './sequence.js';
import { factorBetween } from './units.js';

const MOST_PROBLEMS = 20;

export interface BoundCall {
  device: PublishedDevice;
  tool: ToolDescriptor;
  args: JsonObject;
}

export type BoundStep = Step & { call?: BoundCall };

/** A sequence as one bench would run it. It cannot, if there are problems. */
export interface Binding {
  steps: BoundStep[];
  devices: PublishedDevice[];
  problems: Remark[];
}

type NamedBench = Pick<BenchCatalog, 'devices'> & { name: string };

/** Checks every step against the bench's own tools, ranges and limits. */
export function bind(sequence: Sequence, bench: NamedBench): Binding {
  const problems = new Map<Step['path'][number], Remark>();
  const devices = new Set<PublishedDevice>();
  const steps = sequence.steps.map((step): BoundStep => {
    if (!('command' in step) || problems.size >= MOST_PROBLEMS) return step;
    try {
      const call = callOf(step, bench);
      devices.add(call.device);
      return { ...step, call };
    } catch (error) {
      const place = step.path.join();
      if (!problems.has(place))
        problems.set(place, { line: sequence.lineOf(step.path), step: step.name, text: messageOf(error) });
      return step;
    }
  });
  return { steps, devices: [...devices], problems: [...problems.values()] };
}

function callOf(
  { type, device: id, command, parameters, unit, field }: CallStep,
  bench: NamedBench,
): BoundCall {
  const device = bench.devices.find(({ name }) => id === name || id === `${bench.name}/${name}`);
  if (!device)
    throw new Error(
      `${bench.name} has no device "${id}". It has ${bench.devices.map(({ name }) => name).join(', ') || 'none'}.`,
    );
  const reads = type !== 'action';
  const tool = commandMeant(device, command, parameters, reads);
  if (!tool) throw new Error(`${device.name} has no command "${command}". ${device.detail}`.trim());
  const denied = revocation(device, tool.name);
  if (denied) throw new Error(`${command} is not allowed: ${denied}.`);
  if (tool.refusal) throw new Error(tool.refusal);
  if (tool.sequence || tool.sweep?.required)
    throw new Error(`${command} runs only as a job of its own, so it cannot be a step.`);
  if (reads && device.instrument && !tool.reading && tool.name !== SEND_SCPI && tool.risk !== 'read-only')
    throw new Error(`${command} gives no reading, so it needs a step of type action.`);
  const readUnit = field === undefined ? tool.reading?.unit : undefined;
  if (unit && readUnit && factorBetween(readUnit, unit) === undefined)
    throw new Error(`${command} reads ${readUnit}, and the step says ${unit}.`);
  const args = typedArguments(tool.inputSchema, parameters);
  const problem = validatorFor(tool.inputSchema)(args);
  const limits = device.instrument?.limits.join('; ');
  if (problem)
    throw new Error(`${device.name} ${command}: ${problem}.${limits ? ` The bench allows ${limits}.` : ''}`);
  return { device, tool, args };
}

/** What an approval holds for, as JSON. The calls count too: `max` and a call's risk follow the bench's own settings. */
export function basisOf({ devices, steps }: Binding): string {
  const calls = createHash('sha256');
  for (const { call } of steps) {
    if (!call) continue;
    const { device, tool, args } = call;
    calls.update(
      JSON.stringify([device.name, tool.name, args, riskOfCall(tool, args), tool.dangerousAtTimes]),
    );
  }
  return JSON.stringify({ devices: versionsOf(devices), calls: calls.digest('hex') });
}

/** The kind of each device, and the profile or app that gives its commands their meaning. */
export function versionsOf(devices: PublishedDevice[]): Basis {
  return devices.map(({ name, kind, version, deployment, instrument }) => ({
    device: name,
    kind,
    version: [instrument?.profile?.sha256, version, deployment?.running].filter(Boolean).join(' '),
  }));
}

/** Generous, and still far less than the sum of every tool's own limit. */
export function longestRunMs(steps: BoundStep[]): number {
  let [waits, sum, longest, calls] = [0, 0, 0, 0];
  for (const step of steps) {
    waits += step.type === 'wait' ? step.durationMs : step.type === 'prompt' ? step.timeoutMs : 0;
    if (step.call)
      [sum, longest, calls] = [
        sum + step.call.tool.timeoutMs,
        Math.max(longest, step.call.tool.timeoutMs),
        calls + 1,
      ];
  }
  return Math.ceil(10_000 + 1.1 * waits + Math.min(sum, 60_000 + 2 * longest + 2000 * calls));
}
