import { accessSync, constants, globSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { packagePath } from '#contracts/package-path';
import { type Finding, findingsOf } from './finding.js';

const VENDOR_ID = '151f';
const RULE_FILES = '{etc,run,lib,usr/lib,usr/local/lib}/udev/rules.d/*.rules';
const RULE = new RegExp(`^[^#\\n]*\\{idVendor\\}\\s*==\\s*"${VENDOR_ID}"`, 'm');
const INSTALL = `Copy ${packagePath('deploy/udev/60-benchgate.rules')} to /etc/udev/rules.d, join the group that it names, run "sudo udevadm control --reload", and replug the board.`;

const found = findingsOf('udev');

/** A board that is plugged in shows whether access works. Without one, only the rule can be looked for. */
export function checkUdev(needsBoards: boolean, root = '/'): Finding {
  const matching = (pattern: string) => globSync(pattern, { cwd: root }).map((path) => join(root, path));
  const rule = matching(RULE_FILES).find((path) => RULE.test(textOf(path)));
  const nodes = matching('sys/bus/usb/devices/*/idVendor')
    .filter((path) => textOf(path) === VENDOR_ID)
    .map((path) => deviceNodeOf(dirname(path), root));

  const shut = nodes.filter((node) => !mayUse(node));
  if (shut.length > 0) {
    const advice = rule
      ? `Replug it so that ${rule} applies, and check that the rule covers this user. A container needs the device passed in.`
      : INSTALL;
    const problem = `An Opal Kelly board is on USB, but this user cannot open ${shut.join(', ')}.`;
    return found(needsBoards ? 'failed' : 'warning', `${problem} ${advice}`);
  }
  if (rule) return found('ok', `${rule} covers Opal Kelly's boards.`);
  if (nodes.length > 0) return found('ok', 'No rule was found, but this user can open the boards on USB.');
  return found('warning', `No udev rule names Opal Kelly's vendor id, ${VENDOR_ID}. ${INSTALL}`);
}

function deviceNodeOf(device: string, root: string): string {
  const numbers = ['busnum', 'devnum'].map((name) => textOf(join(device, name)).padStart(3, '0'));
  return join(root, 'dev/bus/usb', ...numbers);
}

/** Empty for a file that is unreadable, or has just been unplugged. */
function textOf(path: string): string {
  try {
    return readFileSync(path, 'utf8').trim();
  } catch {
    return '';
  }
}

function mayUse(node: string): boolean {
  try {
    accessSync(node, constants.R_OK | constants.W_OK);
    return true;
  } catch {
    return false;
  }
}
