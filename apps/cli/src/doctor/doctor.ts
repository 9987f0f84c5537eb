import { printable } from '#contracts/printable';
import { checkNode } from './check-node.js';
import type { Finding } from './finding.js';

export interface DoctorFlags {
  config?: string;
  dataDir?: string;
  json?: boolean;
}

export async function doctor(flags: DoctorFlags): Promise<void> {
  const node = checkNode(process.versions.node);
  // An old Node may not even load the other checks.
  const others = node.status === 'ok' ? await (await import('./examine.js')).examine(flags) : [];
  const findings = [node, ...others];
  const ok = findings.every(({ status }) => status !== 'failed');
  const report = flags.json ? JSON.stringify({ ok, findings }) : findings.map(lineOf).join('\n');
  // A check that ran out of time may still hold a socket or a process.
  process.stdout.write(`${printable(report)}\n`, () => process.exit(ok ? 0 : 1));
}

function lineOf({ check, status, message }: Finding): string {
  return `${(status === 'failed' ? 'FAILED' : status).padEnd(9)}${check.padEnd(9)}${message}`;
}
