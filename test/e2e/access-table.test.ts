import { cpSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, expect, it } from 'vitest';
import { fileScratch } from '../support/file-scratch.ts';
import { Lab, PROBE, type TestBench } from '../support/lab.ts';
import { postMcp, textOf, toolCall } from '../support/mcp-clients.ts';

// Each character stands for one risk, in the order read-only, write, dangerous:
// y is allowed, ? is allowed once confirmed, and - is neither listed nor callable.
const TOOLS = ['echo', 'mark', 'erase'];
const ROLES = { admin: 'yyy', engineer: 'yyy', viewer: 'y--' };
const SCOPES: [object, string][] = [
  [{ danger: 'allow' }, 'yyy'],
  [{ danger: 'ask' }, 'yy?'],
  [{ danger: 'deny' }, 'yy-'],
  [{ danger: 'allow', readOnly: true }, 'y--'],
  [{ danger: 'allow', tools: ['*__mark', 'erase'] }, '-yy'],
  [{ danger: 'allow', benches: ['lab-*'] }, 'yyy'],
  [{ danger: 'allow', benches: ['elsewhere'] }, '---'],
];
const MANIFESTS: [object | undefined, string][] = [
  [{ bindings: true }, 'yyy'],
  [{ bindings: false, script: true }, '---'],
  [undefined, '---'],
];
const OVERRIDES: [{ bench?: string[]; admin?: string[] }, string][] = [
  [{ bench: ['script'] }, 'yyy'],
  [{ bench: ['mark'] }, 'y-y'],
  [{ admin: ['e*'] }, '-y-'],
  [{ admin: ['bindings'] }, '---'],
];

const both = (a: string, b: string) =>
  [...a].map((mark, risk) => ['-', '?', 'y'].find((level) => level === mark || level === b[risk])).join('');

// A kind for each combination, so that the list says something about each device alone.
const DEVICES = MANIFESTS.flatMap(([mcp, byManifest], m) =>
  OVERRIDES.slice(0, m === 0 ? undefined : 1).map(([override, byOverride], o) => ({
    kind: `m${m}o${o}`,
    mcp,
    override,
    allows: both(byManifest, byOverride),
  })),
);

const scratch = fileScratch();
let lab: Lab;
let bench: TestBench;
let lastMark = 0;

beforeAll(async () => {
  lab = await Lab.start(scratch);
  const devices = DEVICES.map(({ kind, mcp, override }) => {
    const app = scratch.folder();
    cpSync(PROBE.app, app, { recursive: true });
    writeFileSync(join(app, 'frontpanel-app.json'), JSON.stringify({ name: kind, permissions: { mcp } }));
    if (!mcp) writeFileSync(join(app, 'main.js'), '');
    return { name: kind, app, simulate: true, deny: override.bench };
  });
  bench = await lab.addBench('lab-1', devices);
  for (const { kind, override } of DEVICES)
    if (override.admin) await lab.rest(`POST /overrides/lab-1/${kind}`, { deny: override.admin });
  for (const role of Object.keys(ROLES))
    await lab.rest('POST /users', { user: `${role}-user`, role, service: true });
});

const CASES = Object.entries(ROLES).flatMap(([role, byRole]) =>
  SCOPES.map(([scope, byScope]) => ({ role, scope, allows: both(byRole, byScope) })),
);

it.each(CASES)(
  'a $role with the scope $scope can call what is listed, and nothing else',
  async ({ role, scope, allows }) => {
    const { token } = await lab.rest(
      'POST /tokens',
      { name: 'case', user: `${role}-user`, ...scope },
      await lab.adminSession(),
    );
    const send = async (message: object) =>
      (await postMcp(lab, message, { authorization: `Bearer ${token}` })).json();
    const listed = (await send({ jsonrpc: '2.0', id: 1, method: 'tools/list' })).result.tools.map(
      ({ name }) => name,
    );

    for (const { kind, allows: byDevice } of DEVICES) {
      const expected = both(allows, byDevice);
      const seen = { kind, listed: '', called: '', reachedBoard: '' };
      for (const tool of TOOLS) {
        const n = ++lastMark;
        const { result, error } = await send(toolCall(1, `${kind}__${tool}`, { n }));
        const code = result && !result.isError ? 'ok' : (error?.message ?? textOf(result)).split(':')[0];
        seen.called +=
          { ok: 'y', confirmation_required: '?', forbidden: '-', unknown_tool: '-' }[code] ?? code;
        seen.listed += listed.includes(`${kind}__${tool}`) ? 'y' : '-';
        seen.reachedBoard += bench.marks().includes(n) ? 'y' : '-';
      }
      expect(seen).toEqual({
        kind,
        called: expected,
        listed: expected.replace('?', 'y'),
        reachedBoard: both(expected.replace('?', '-'), '-yy'),
      });
    }
    await lab.release({}, token);
  },
);
