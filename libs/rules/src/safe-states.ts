import type { BenchCatalog } from '#contracts/catalog';
import { stepsOn } from '#contracts/safe-state';

/** The devices that can be written to, and that nothing puts back when a hold ends. */
export function withoutSafeState({ devices, safeState: steps }: BenchCatalog): string[] {
  return devices
    .filter(({ safeState, tools }) => !safeState && tools.some(({ risk }) => risk !== 'read-only'))
    .map(({ name }) => name)
    .filter((name) => stepsOn(name, steps).length === 0);
}

/** Each call of a bench's safe state, in words. */
export function safeStepsOf({ devices, safeState: steps }: BenchCatalog): string[] {
  return [
    ...steps.filter((step) => 'device' in step),
    ...devices.flatMap(({ name, safeState = [] }) => safeState.map((step) => ({ ...step, device: name }))),
  ].map(
    ({ device, tool, args }) =>
      `${device} ${tool}${Object.keys(args).length > 0 ? ` ${JSON.stringify(args)}` : ''}`,
  );
}

/** What a safe state that reported no failure has still left as it was. */
export function leftAsItWas(bench: BenchCatalog): string | undefined {
  const lacking = withoutSafeState(bench);
  const doubts = bench.devices.flatMap(({ name, state, safeState }) => {
    if (lacking.includes(name)) return `${name} has no safe state`;
    const hasSteps = Boolean(safeState?.length) || stepsOn(name, bench.safeState).length > 0;
    return hasSteps && state !== 'ready' ? `${name} could not be reached (${state})` : [];
  });
  return doubts.length > 0 ? `${doubts.join(', ')}, and may be as it was.` : undefined;
}
