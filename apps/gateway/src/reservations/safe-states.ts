import type { Bench } from '../links/benches.js';

/** The devices that can be written to, and that nothing puts back when a hold ends. */
export function withoutSafeState({ devices, safeState: steps }: Bench): string[] {
  return devices
    .filter(({ safeState, tools }) => !safeState && tools.some(({ risk }) => risk !== 'read-only'))
    .map(({ name }) => name)
    .filter((name) => !steps.some((step) => 'device' in step && step.device === name));
}

/** Each call of a bench's safe state, in words. */
export function safeStepsOf({ devices, safeState: steps }: Bench): string[] {
  return [
    ...steps.filter((step) => 'device' in step),
    ...devices.flatMap(({ name, safeState = [] }) => safeState.map((step) => ({ ...step, device: name }))),
  ].map(
    ({ device, tool, args }) =>
      `${device} ${tool}${Object.keys(args).length > 0 ? ` ${JSON.stringify(args)}` : ''}`,
  );
}
