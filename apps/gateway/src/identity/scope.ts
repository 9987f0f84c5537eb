import { BenchgateError } from '#contracts/errors';
import { matchesPattern } from '#rules/patterns';
import { matchesTool } from '#rules/tool-names';
import type { Token } from '../storage/generated/client.js';
import type { Credential } from './caller.js';

export const DANGERS = ['deny', 'ask', 'allow'] as const;

/** What a credential is narrowed to. */
export type Scope = Pick<Token, 'admin' | 'readOnly' | 'danger' | 'benches' | 'tools' | 'rate' | 'expiresAt'>;

export function coversBench({ benches }: Pick<Scope, 'benches'>, bench: string): boolean {
  return benches.some((pattern) => matchesPattern(pattern, bench));
}

export function coversTool({ tools }: Pick<Scope, 'tools'>, kind: string, tool: string): boolean {
  return tools.some((pattern) => matchesTool(pattern, kind, tool));
}

/** One of the gateway's own. Every token covers the basic ones, and a JWT only those that it names. */
export function coversOperation(
  { tools, boughtWith }: Credential,
  { name, basic }: { name: string; basic?: true },
): boolean {
  return (basic && !boughtWith) || tools.some((pattern) => matchesPattern(pattern, name));
}

export function assertNoStronger(wanted: Scope, ceiling: Scope): void {
  // A pattern that fits another, read as plain text, fits everything that the other does.
  const beyond = (key: 'benches' | 'tools'): string | undefined =>
    wanted[key].find((narrow) => !ceiling[key].some((wide) => matchesPattern(wide, narrow)));
  const excess = [
    wanted.admin && !ceiling.admin && 'it has no admin scope',
    !wanted.readOnly && ceiling.readOnly && 'it is read-only',
    DANGERS.indexOf(wanted.danger) > DANGERS.indexOf(ceiling.danger) &&
      `its danger setting is "${ceiling.danger}"`,
    beyond('benches') && `its benches are ${ceiling.benches.join(', ')}`,
    beyond('tools') && `its tools are ${ceiling.tools.join(', ')}`,
    (wanted.rate ?? Infinity) > (ceiling.rate ?? Infinity) && `its rate is ${String(ceiling.rate)}`,
    wanted.expiresAt > ceiling.expiresAt && `it ends at ${ceiling.expiresAt.toISOString()}`,
  ].find(Boolean);
  if (excess) {
    throw new BenchgateError(
      'forbidden',
      `A credential never makes a stronger one, and ${excess}. A person who signs in can ask for more.`,
    );
  }
}
