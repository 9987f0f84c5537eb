import type { ToolDescriptor } from '#contracts/tools';
import type { BenchLimits } from './bench-limits.js';
import { usedBy, type Phrase, type Utterance } from './command-effects.js';
import { dangerOf } from './dangers.js';
import { onlySwitchesOff } from './effects.js';
import type { Outputs } from './outputs.js';

type ToolRisk = Pick<ToolDescriptor, 'risk' | 'dangerousAtTimes' | 'switches'>;

/** What can be said of a tool before it is called. `flagged` is its profile's `is_dangerous`. */
export function riskOf(
  [phrase, ...setup]: Phrase[],
  flagged: boolean,
  { limits, outputs }: { limits: BenchLimits; outputs: Outputs },
): ToolRisk {
  if (!phrase) return { risk: 'write' };
  const variants = outputs.variantsOf(phrase);
  const effects = [variants, ...setup.map((each) => outputs.variantsOf(each))]
    .flat()
    .flatMap((each) => each.effects);
  const onlyFetches =
    effects.some(({ is }) => is === 'read') && effects.every(({ is }) => is === 'read' || is === 'read-out');
  if (!flagged && onlyFetches) return { risk: 'read-only' };
  const switches = switchesOf(phrase, variants);
  if (switches === 'off') return { risk: 'write', switches };
  const dangersIn = (some: Utterance['effects']) =>
    some.flatMap((effect) => dangerOf(effect, outputs.isSource, limits) ?? []);
  const canBeOff = variants.some((variant) => onlySwitchesOff(variant.effects));
  const isAlways = variants.every((variant) =>
    dangersIn(variant.effects).some(({ when }) => when === 'always'),
  );
  if (isAlways || (flagged && !canBeOff)) return { risk: 'dangerous', switches };
  const reasons = new Set(dangersIn(effects).map(({ reason }) => reason));
  return { risk: 'write', switches, dangerousAtTimes: [...reasons].join(', or ') || undefined };
}

function switchesOf(phrase: Phrase, variants: Utterance[]): ToolDescriptor['switches'] {
  const states = variants.map(({ effects }) =>
    effects.some((effect) => 'on' in effect && effect.on)
      ? true
      : onlySwitchesOff(effects)
        ? false
        : undefined,
  );
  if (states.includes(undefined)) return undefined;
  if (!states.includes(false)) return 'on';
  if (!states.includes(true)) return 'off';
  for (const [argument, { type }] of usedBy(phrase)) {
    const off = new Set(variants.filter((_, index) => !states[index]).map(({ args }) => args[argument]));
    // Free text has more ways to say off than can be listed.
    if (type !== 'string' && variants.every(({ args }, index) => off.has(args[argument]) !== states[index]))
      return { argument, off: [...off] };
  }
  return undefined;
}
