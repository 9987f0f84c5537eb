import type { Overrides, PublishedDevice } from '#contracts/catalog';
import { RUN_TOOL } from '#contracts/script-run';
import type { Risk, ToolDescriptor } from '#contracts/tools';
import { hasLabels } from '#rules/labels';
import { revocation, scriptRevocation } from '#rules/overrides';
import { coversBench, coversTool, type Scope } from '../identity/scope.js';
import type { Policy as PolicyRow, User } from '../storage/generated/client.js';

export type Policy = Omit<PolicyRow, 'labels' | 'risks'> & { labels: Record<string, string>; risks: Risk[] };

export interface PolicyTarget {
  bench: { name: string; labels: Record<string, string>; overrides: Overrides };
  device: PublishedDevice;
  tool: ToolDescriptor;
}

export interface Decision {
  allowed: boolean;
  reason: string;
}

const refuse = (reason: string): Decision => ({ allowed: false, reason });

/** All that a decision may read of a user and a token. The name is only for its reason. */
type Subject = Pick<User, 'name' | 'disabled' | 'role' | 'roleDefault'>;
type Reach = Pick<Scope, 'benches' | 'tools' | 'readOnly' | 'danger'>;

/** Those with the same key are allowed the same calls. */
export function accessKey(user: Subject, policies: Policy[], scope: Reach): string {
  const facts: Omit<Subject, 'name'> & Reach = {
    disabled: user.disabled,
    role: user.role,
    roleDefault: user.roleDefault,
    benches: scope.benches,
    tools: scope.tools,
    readOnly: scope.readOnly,
    danger: scope.danger,
  };
  return JSON.stringify([facts, policies.map(({ id }) => id)]);
}

/** Access is what the manifest, the overrides, the role, the user's policies and the token all allow. */
export function decide(
  user: Subject,
  policies: Policy[],
  scope: Reach | undefined,
  target: PolicyTarget,
): Decision {
  const { bench, device, tool } = target;
  const revoked = revocation(device, tool.name, bench.overrides.get(device.name));
  if (revoked) return refuse(revoked);
  if (user.disabled) return refuse(`${user.name} is disabled`);
  if (user.role === 'viewer' && tool.risk !== 'read-only')
    return refuse('a viewer may call only read-only tools');

  const fitting = policies.filter((policy) => fits(policy, target));
  const denial = fitting.find(({ effect }) => effect === 'deny');
  if (denial) return refuse(`${describe(denial)} denies it`);
  const [allowance] = fitting;
  if (!allowance && !user.roleDefault)
    return refuse(`${user.name} has only what allow policies give, and none gives this`);

  const outside = scope && outsideScope(scope, target);
  if (outside) return refuse(outside);
  return {
    allowed: true,
    reason: `${allowance ? describe(allowance) : `the ${user.role} role's default`} allows it`,
  };
}

/** Why a user's scripts may call nothing on a device, whatever they may call directly. */
export function scriptRefusal(
  policies: Policy[],
  { bench, device }: Omit<PolicyTarget, 'tool'>,
): string | undefined {
  const denial = policies.find(
    (policy) => policy.effect === 'deny' && fits(policy, { bench, device, tool: RUN_TOOL }),
  );
  return denial
    ? `${describe(denial)} denies it`
    : scriptRevocation(device, bench.overrides.get(device.name));
}

export function concerns(policy: Policy, user: User): boolean {
  if (policy.user) return policy.user === user.name;
  return policy.group === null || user.groups.includes(policy.group);
}

export function fits(
  policy: Pick<Policy, 'risks' | 'benches' | 'labels' | 'tools'>,
  { bench, device, tool }: PolicyTarget,
): boolean {
  return (
    policy.risks.includes(tool.risk) &&
    coversBench(policy, bench.name) &&
    hasLabels(bench.labels, policy.labels) &&
    coversTool(policy, device.kind, tool.name)
  );
}

function outsideScope(scope: Reach, { bench, device, tool }: PolicyTarget): string | undefined {
  if (!coversBench(scope, bench.name)) return `the token covers only the benches ${scope.benches.join(', ')}`;
  if (!coversTool(scope, device.kind, tool.name))
    return `the token covers only the tools ${scope.tools.join(', ')}`;
  if (scope.readOnly && tool.risk !== 'read-only') return 'the token is read-only';
  return scope.danger === 'deny' && tool.risk === 'dangerous'
    ? 'the token is denied dangerous tools'
    : undefined;
}

function describe({ id, note }: Policy): string {
  return note ? `policy ${id} (${note})` : `policy ${id}`;
}
