import { hash } from 'node:crypto';
import { matchesPattern } from './patterns.js';

const MAX_LENGTH = 50;
const HASH_LENGTH = 8;
const PLAIN = /^[a-z][a-z0-9]*(_[a-z0-9]+)*$/;

/** The argument that picks a bench. The gateway adds it to every typed tool. */
export const BENCH_ARGUMENT = 'bench';

/**
 * The name under which clients see a device's tool. One that has to be respelled or shortened ends in a
 * hash after a second `__`, which no plain name has, so it depends on no other tool and collides with none.
 */
export function publicToolName(kind: string, tool: string): string {
  const plain = `${kind}__${tool}`;
  if (PLAIN.test(kind) && PLAIN.test(tool) && plain.length <= MAX_LENGTH) return plain;
  const digest = hash('sha256', JSON.stringify([kind, tool])).slice(0, HASH_LENGTH);
  const readable = `${respell(kind)
    .replace(/^(?![a-z])/, 'x')
    .slice(0, 16)}__${respell(tool)}`;
  return `${readable.slice(0, MAX_LENGTH - HASH_LENGTH - 2)}__${digest}`;
}

/** A pattern may name a tool by the device's own name for it, with or without the kind, or as clients see it. */
export function matchesTool(pattern: string, kind: string, tool: string): boolean {
  return [tool, `${kind}__${tool}`, publicToolName(kind, tool)].some((name) => matchesPattern(pattern, name));
}

/** In lower snake case. */
export function respell(name: string): string {
  return name
    .replace(/([a-z0-9])([A-Z])/g, '$1_$2')
    .toLowerCase()
    .replace(/[^a-z0-9]+/g, '_');
}
