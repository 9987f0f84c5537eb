import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { SIMULATED_MODELS, simulateInstrument } from '../../src/simulator/simulated-instruments.js';

function filled(template: string, params: Record<string, any> = {}, end: 'min' | 'max'): string {
  return template.replace(/\{(\w+)\}/g, (_, name) => {
    const param = params[name];
    return param.default ?? param[end] ?? Object.values(param.map ?? ['ON']).at(end === 'min' ? 0 : -1);
  });
}

test.each(SIMULATED_MODELS)('the simulated %s takes all that its profile sends', async (key) => {
  const file = new URL(`../../../../profiles/${key}.yaml`, import.meta.url);
  const { identity, settings, commands } = parse(readFileSync(file, 'utf8'));
  const instrument = simulateInstrument(key);
  expect(String(await instrument.respond('*IDN?'))).toMatch(new RegExp(identity.pattern));

  async function send(message: string): Promise<void> {
    expect((await instrument.respond(message)) !== undefined, message).toBe(message.includes('?'));
    expect(String(await instrument.respond(settings.error_query ?? 'SYST:ERR?')), message).toMatch(/^\+0,/);
  }

  for (const message of [...(settings.init_commands ?? []), ...(settings.cleanup_commands ?? [])])
    await send(message);
  expect(instrument.outputOn).toBe(false);
  for (const { scpi, setter, getter, params, returns } of Object.values<any>(commands)) {
    if (scpi === ':READ?' && commands.output_on) await send(commands.output_on.scpi);
    const { source_command, preamble_command } = returns?.binary ?? {};
    for (const end of ['max', 'min'] as const)
      for (const template of [source_command, preamble_command, scpi, setter, getter].filter(Boolean))
        await send(filled(template, params, end));
  }
});
