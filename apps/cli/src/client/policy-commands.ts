import type { Command } from 'commander';
import { api } from './api.js';
import { clientCommand, segment } from './client-command.js';
import { labels, list } from './flag-values.js';
import { labelsText, table } from './output.js';

interface Policy {
  id: string;
  effect: string;
  user: string | null;
  group: string | null;
  benches: string[];
  labels: Record<string, string>;
  tools: string[];
  risks: string[];
  note: string;
}

interface Decision {
  bench: string;
  device: string;
  allowed: boolean;
  reason: string;
}

export function addPolicyCommands(program: Command): void {
  const policy = program.command('policy').description('say who may call what');

  for (const effect of ['allow', 'deny']) {
    clientCommand(policy, {
      usage: effect,
      summary:
        effect === 'allow'
          ? 'allow tools to a user or group, who then have only what policies allow'
          : 'deny tools to a user, a group, or everyone',
      flags: {
        '--user <name>': 'for this user',
        '--group <name>': 'for this group',
        '--benches <patterns>': ['on these benches', list],
        '--labels <key=value>': ['on benches with all these labels', labels],
        '--tools <patterns>': ['these tools', list],
        '--risks <risks>': ['tools that are read-only, write or dangerous', list],
        '--note <text>': 'why; shown with each decision that it makes',
      },
      run: (_, flags) =>
        api<{ id: string; narrowed: string[]; fitsNow: number; unmatched: string[] }>('POST', '/policies', {
          effect,
          ...flags,
        }),
      show: ({ id, narrowed, fitsNow, unmatched }) =>
        `Added policy ${id}. It fits ${fitsNow > 0 ? `${fitsNow} of the lab's tools` : 'NO tool at present: check its patterns'}.` +
        (fitsNow > 0 && unmatched.length > 0
          ? `\nNo tool fits ${unmatched.join(', ')}: check the spelling.`
          : '') +
        (narrowed.length > 0 ? `\nFrom now on only policies give access to: ${narrowed.join(', ')}.` : ''),
    });
  }

  clientCommand(policy, {
    usage: 'list',
    summary: 'list the policies',
    run: async () => (await api<{ policies: Policy[] }>('GET', '/policies')).policies,
    show: (policies) =>
      table(
        ['ID', 'EFFECT', 'FOR', 'BENCHES', 'LABELS', 'TOOLS', 'RISKS', 'NOTE'],
        policies.map((rule) => [
          rule.id,
          rule.effect,
          rule.user ?? (rule.group ? `group ${rule.group}` : 'everyone'),
          rule.benches.join(','),
          labelsText(rule.labels),
          rule.tools.join(','),
          rule.risks.join(','),
          rule.note,
        ]),
      ),
  });

  clientCommand(policy, {
    usage: 'remove <id>',
    summary: 'remove a policy',
    run: ([id]) => api<{ id: string }>('DELETE', `/policies/${segment(id)}`),
    show: ({ id }) => `Removed policy ${id}.`,
  });

  clientCommand(policy, {
    usage: 'explain <tool>',
    summary: 'say why a user can or cannot call a tool',
    flags: {
      '--user <name>': 'default: you, with your present token',
      '--token <id>': "take this token's scope into account",
      '--bench <name>': 'only on this bench',
    },
    run: async ([tool], flags) =>
      (await api<{ decisions: Decision[] }>('GET', '/policies/explain', { tool, ...flags })).decisions,
    show: (decisions) =>
      decisions
        .map(
          ({ bench, device, allowed, reason }) => `${bench}/${device}: ${allowed ? 'yes' : 'no'}, ${reason}`,
        )
        .join('\n'),
  });
}
