import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { packagePath } from '#contracts/package-path';
import type { EdgeLaunch, Service } from './service.js';

/** The unit that ships in deploy/, with this bench's user and command. */
export function systemdService({ name, user, node, args, environment, dataDir }: EdgeLaunch): Service {
  const unit = `${name}.service`;
  const file = join(dataDir, unit);
  const installed = `/etc/systemd/system/${unit}`;
  const start = [
    ...Object.entries(environment).map(
      ([variable, value]) => `Environment=${quoted(`${variable}=${value}`)}`,
    ),
    // The colon keeps "$" as text. The shell is there because systemd refuses a program whose path has a quote.
    `ExecStart=:/bin/sh -c 'exec "$@"' sh ${[node, ...args].map(quoted).join(' ')}`,
  ];
  const commands: Service['commands'] = [
    ['install', '-m', '644', file, installed],
    ['systemctl', 'daemon-reload'],
    ['systemctl', 'enable', '--now', unit],
  ];
  return {
    file,
    definition: readFileSync(packagePath('deploy/systemd/benchgate-edge.service'), 'utf8')
      .replace(/^User=.*/m, () => `User=${user.replaceAll('%', '%%')}`)
      .replace(/^ExecStart=.*/m, () => start.join('\n')),
    encoding: 'utf8',
    commands: user === 'root' ? commands : commands.map((command) => ['sudo', ...command]),
    advice: [
      `Log:    journalctl --unit ${unit}`,
      `Stop:   sudo systemctl stop ${unit}`,
      `Remove: sudo systemctl disable --now ${unit} && sudo rm ${installed}`,
    ],
  };
}

/** systemd reads the escapes of a JSON string, and takes "%" for a specifier. */
function quoted(word: string): string {
  return JSON.stringify(word).replaceAll('%', '%%');
}
