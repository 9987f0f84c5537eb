import { join } from 'node:path';
import { BenchgateError } from '#contracts/errors';
import type { EdgeLaunch, Service } from './service.js';

const BYTE_ORDER_MARK = '\uFEFF';
/** Task Scheduler fills these in, and has no escape for them. */
const PLACEHOLDER = /%.*%|\$\(/;

/** A task for Windows' own Task Scheduler, since a Windows service would need a wrapper around Node. */
export function scheduledTask(launch: EdgeLaunch): Service {
  const { name, user, node, dataDir } = launch;
  if (PLACEHOLDER.test(node))
    throw new BenchgateError(
      'invalid_config',
      `Task Scheduler would read a part of ${node} as a variable. Install Node.js in another folder.`,
    );
  const file = join(dataDir, `${name}.xml`);
  const log = join(dataDir, 'edge.log');
  // RestartOnFailure ignores exit codes. So the task is due each minute, which does nothing while it runs.
  const definition = `${BYTE_ORDER_MARK}<?xml version="1.0" encoding="UTF-16"?>
<Task version="1.2" xmlns="http://schemas.microsoft.com/windows/2004/02/mit/task">
  <Triggers>
    <BootTrigger />
    <TimeTrigger>
      <Repetition><Interval>PT1M</Interval></Repetition>
      <StartBoundary>2000-01-01T00:00:00</StartBoundary>
    </TimeTrigger>
  </Triggers>
  <Principals>
    <Principal id="Edge">
      <UserId>${xmlText(user)}</UserId>
      <LogonType>S4U</LogonType>
      <RunLevel>LeastPrivilege</RunLevel>
    </Principal>
  </Principals>
  <Settings>
    <MultipleInstancesPolicy>IgnoreNew</MultipleInstancesPolicy>
    <DisallowStartIfOnBatteries>false</DisallowStartIfOnBatteries>
    <StopIfGoingOnBatteries>false</StopIfGoingOnBatteries>
    <ExecutionTimeLimit>PT0S</ExecutionTimeLimit>
    <Priority>4</Priority>
  </Settings>
  <Actions Context="Edge">
    <Exec>
      <Command>"${xmlText(node)}"</Command>
      <Arguments>-e "${xmlText(launcher(launch, log))}"</Arguments>
    </Exec>
  </Actions>
</Task>
`;
  return {
    file,
    definition,
    encoding: 'utf16le',
    commands: [
      ['schtasks', '/Create', '/F', '/TN', name, '/XML', file],
      ['schtasks', '/Run', '/TN', name],
    ],
    advice: [
      `Log:    ${log}`,
      `Stop:   schtasks /Change /TN ${name} /DISABLE, then schtasks /End /TN ${name}`,
      '        That kills the edge, like a crash: running calls are cut off.',
      `Remove: stop it, then schtasks /Delete /TN ${name}`,
    ],
  };
}

/** A task has neither a log nor variables of its own, so this script gives the edge both. */
function launcher({ args, environment }: EdgeLaunch, log: string): string {
  const variables = Object.entries(environment).map(
    ([name, value]) => `process.env.${name} = ${literal(value)}`,
  );
  return [
    ...variables,
    `const log = fs.openSync(${literal(log)}, 'a')`,
    `const args = [${args.map(literal).join(', ')}]`,
    `process.exit(child_process.spawnSync(process.execPath, args, { stdio: ['ignore', log, log] }).status ?? 1)`,
  ].join('; ');
}

/** A JavaScript string in which neither Task Scheduler nor the command line finds anything of its own. */
function literal(text: string): string {
  const escape = (character: string) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;
  return `'${text.replaceAll('\\', '\\\\').replace(/[^\w\\/:. -]/g, escape)}'`;
}

function xmlText(text: string): string {
  return text.replace(/[&<>]/g, (character) => `&#${character.charCodeAt(0)};`);
}
