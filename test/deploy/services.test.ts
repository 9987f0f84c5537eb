import { execFileSync, spawnSync } from 'node:child_process';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { parseXml } from '@rgrove/parse-xml';
import { describe, expect, it } from 'vitest';
import { scheduledTask } from '../../apps/cli/src/service/scheduled-task.ts';
import { systemdService } from '../../apps/cli/src/service/systemd-service.ts';
import { ROOT } from '../support/command.ts';
import { fileScratch } from '../support/file-scratch.ts';

const scratch = fileScratch();
const AWKWARD = `a b %h %TEMP% $HOME \${USER} $& $(Arg0) "it's" <&> \\n \\ é ;`;

function launch(more: object = {}) {
  const dataDir = join(scratch.folder(), AWKWARD);
  mkdirSync(dataDir);
  const environment = { BENCHGATE_FRONTPANEL_LIB: AWKWARD };
  return { name: 'edge', user: 'pat', node: process.execPath, args: [], environment, dataDir, ...more };
}

describe('systemd', () => {
  const verify = (files: string[], env = {}) =>
    spawnSync('systemd-analyze', ['verify', '--man=no', '--recursive-errors=no', ...files], {
      env: { ...process.env, ...env },
      encoding: 'utf8',
    });

  it('finds nothing wrong with the units in deploy/', () => {
    const units = ['gateway', 'edge'].map((name) => `${ROOT}deploy/systemd/benchgate-${name}.service`);
    expect(verify(units)).toMatchObject({ status: 0, stderr: '' });
  });

  it('reads awkward paths as text', () => {
    const args = [AWKWARD, 'two\nlines'];
    const { definition } = systemdService(launch({ node: `/opt/${AWKWARD}/node`, args }));
    const file = join(scratch.folder(), 'edge.service');
    writeFileSync(file, definition);
    // At this level it prints the unit as it has understood it, with the command quoted for a shell.
    const { status, stdout } = verify([file], { SYSTEMD_LOG_LEVEL: 'debug' });
    const command = /Command Line: (.*)/.exec(stdout)?.[1];
    const words = execFileSync('sh', ['-c', `printf '%s\\0' ${command}`], { encoding: 'utf8' }).split('\0');

    expect(status).toBe(0);
    expect(words.slice(4, -1)).toEqual([`/opt/${AWKWARD}/node`, AWKWARD, String.raw`two\nlines`]);
    expect(stdout).toContain(`Environment: BENCHGATE_FRONTPANEL_LIB=${AWKWARD}\n`);
    expect(stdout).toContain('User: pat\n');
  });

  it('is asked through sudo, unless the user is root', () => {
    const programs = (user: string) => systemdService(launch({ user })).commands.map(([program]) => program);
    expect(programs('pat')).toEqual(['sudo', 'sudo', 'sudo']);
    expect(programs('root')).not.toContain('sudo');
  });
});

describe('Task Scheduler', () => {
  const textAt = (node: any, [name, ...rest]: string[]): string =>
    name
      ? textAt(
          node.children.find((child) => child.name === name),
          rest,
        )
      : node.text;

  it('is given a launcher that passes awkward paths as text, logs, and ends as the edge does', () => {
    const edge = join(scratch.folder(), 'edge.cjs');
    writeFileSync(
      edge,
      'console.error(JSON.stringify([process.argv[2], process.env.BENCHGATE_FRONTPANEL_LIB])); process.exit(7)',
    );
    const given = launch({ user: 'R&D', args: [edge, AWKWARD] });
    const task = parseXml(scheduledTask(given).definition).root;
    const [, script] = /^-e "(.*)"$/.exec(textAt(task, ['Actions', 'Exec', 'Arguments'])) ?? [];

    expect(textAt(task, ['Principals', 'Principal', 'UserId'])).toBe('R&D');
    expect(script).not.toMatch(/["%$]/);
    expect(spawnSync(process.execPath, ['-e', script]).status).toBe(7);
    expect(JSON.parse(readFileSync(join(given.dataDir, 'edge.log'), 'utf8'))).toEqual([AWKWARD, AWKWARD]);
  });

  it('refuses a Node.js whose path it would change', () => {
    expect(() => scheduledTask(launch({ node: 'C:\\%x%\\node.exe' }))).toThrow(/as a variable/);
  });
});
