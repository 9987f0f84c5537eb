import type { Command } from 'commander';
import { restartWithHeapFlags } from './heap-flags.js';
import type { LabFlags } from './serve-lab.js';

const CONFIG = ['--config <file>', "the bench's bench.yaml"] as const;
const DATA_DIR = ['--data-dir <dir>', 'where to keep state (default: your user data folder)'] as const;

/** The servers' code is loaded only to start one, which keeps the client commands quick. */
export function addServerCommands(program: Command): void {
  withGatewayFlags(program.command('demo').description('run a gateway with simulated benches')).action(
    async (flags: LabFlags) => (await import('./serve-lab.js')).serveDemo(flags),
  );

  withGatewayFlags(
    program
      .command('up')
      .description('run a gateway and one bench')
      .requiredOption(...CONFIG),
  ).action(async (flags: LabFlags & { config: string }) =>
    (await import('./serve-lab.js')).serveOneBench(flags),
  );

  withGatewayFlags(program.command('gateway').description("run the team's gateway")).action(
    async (flags: LabFlags) => {
      restartWithHeapFlags();
      await (await import('./serve-lab.js')).serveGateway(flags);
    },
  );

  const edge = program
    .command('edge')
    .description("run a bench's agent")
    .option(...CONFIG)
    .option('--join <token>', 'the token from "benchgate bench add"; needed once')
    .option('--gateway <host:port>', 'where to dial, if the gateway has moved since')
    .option(...DATA_DIR)
    .configureHelp({ showGlobalOptions: true })
    .action(async (_, command: Command) =>
      (await import('./serve-edge.js')).serveEdge(flagsWithConfig(command)),
    );

  edge
    .command('install-service')
    .description('join the gateway, and run this edge from boot: by systemd, or by Task Scheduler on Windows')
    .option('--print', 'show the unit or task, and change nothing')
    .action(async (_, command: Command) =>
      (await import('../service/install-service.js')).installService(flagsWithConfig(command)),
    );

  for (const [action, summary] of [
    ['stop', "at a bench's PC: make it safe now, with or without a gateway; by default, every bench here"],
    ['resume', "at a bench's PC: allow writes again after a Stop"],
  ] as const) {
    edge
      .command(action)
      .description(summary)
      .option('--reason <text>', 'shown to its holder')
      .option('--json', 'print the result as JSON')
      .action(async (_, command: Command) =>
        (await import('./ask-edges.js')).askEdges(action, command.optsWithGlobals()),
      );
  }

  program
    .command('doctor')
    .description("check this machine's FrontPanel library, boards, gateway and clock")
    .option(...CONFIG)
    .option(DATA_DIR[0], 'where the edge keeps its state (default: your user data folder)')
    .option('--json', 'print the findings as JSON')
    .action(async (flags: object) => (await import('../doctor/doctor.js')).doctor(flags));

  program
    .command('recover <name>')
    .description("on the gateway's machine: make this user an admin, with a new password and token")
    .option(...DATA_DIR)
    .option('--json', 'print the result as JSON')
    .action(async (name: string, flags: object) => (await import('./recover.js')).recover(name, flags));

  program
    .command('backup <file>')
    .description("on the gateway's machine: write its database, artifacts and keys to a new file")
    .option(...DATA_DIR)
    .option('--encrypt', 'with a passphrase, which is asked for or piped in')
    .option('--json', 'print the result as JSON')
    .action(async (file: string, flags: object) => (await import('./backups.js')).backUp(file, flags));

  program
    .command('restore <file>')
    .description('fill an empty database and its data folder from a backup')
    .option(...DATA_DIR)
    .option('--json', 'print the result as JSON')
    .action(async (file: string, flags: object) => (await import('./backups.js')).restore(file, flags));
}

/** Commander's own `requiredOption` would bind `edge stop` too. */
function flagsWithConfig(command: Command): { config: string } {
  const { config, ...flags } = command.optsWithGlobals<{ config?: string }>();
  if (config === undefined) command.error(`error: required option '${CONFIG[0]}' not specified`);
  return { config, ...flags };
}

function withGatewayFlags(command: Command): Command {
  return command
    .option(...DATA_DIR)
    .option('--host <host>', 'the address to listen on; off loopback it serves HTTPS (default: 127.0.0.1)')
    .option('--port <port>', 'for MCP and REST; 0 picks free ports (default: 3737)')
    .option('--grpc-port <port>', 'for edges (default: the one used last, or the next after --port)')
    .option('--public-url <url>', 'the URL that clients use, if it is not this host and port')
    .option('--grpc-address <host:port>', "what edges dial, if it is not the public URL's host")
    .option('--tls', 'serve HTTPS on loopback too')
    .option('--tls-cert <file>', "your own certificate chain in PEM, instead of the gateway's CA")
    .option('--tls-key <file>', 'its private key')
    .option('--behind-proxy', 'serve plain HTTP, because a proxy in front ends TLS')
    .option('--json', 'print one line of JSON when ready');
}
