import type { Command } from 'commander';
import { BenchgateError } from '#contracts/errors';
import { api } from './api.js';
import { awaitStart } from './await-reservation.js';
import { clientCommand } from './client-command.js';
import { duration, labels, list, number, time } from './flag-values.js';
import { showReservation, showReservations, type Reservation } from './reservation-text.js';

interface ReserveFlags {
  bench?: string[];
  minutes?: number;
  start?: string;
  until?: string;
  wait?: true;
  timeout?: number;
  bitstream?: string;
  device?: string;
}

export const SLOT_FLAGS = {
  '--minutes <n>': ['for how long (default: 60)', number],
  '--start <time>': ['book from this time, such as "2027-01-02 15:00"; without a zone it is local', time],
  '--until <time>': ['the end, in place of --minutes', time],
  '--hands-on': 'the edge lets go of its devices and refuses all calls',
  '--note <text>': 'shown to others',
} satisfies Parameters<typeof clientCommand>[1]['flags'];

export function addReservationCommands(program: Command): void {
  clientCommand(program, {
    usage: 'reserve [command...]',
    summary: 'reserve, queue for or book benches; with "-- COMMAND", for that command alone',
    flags: {
      '--bench <names>': ['these benches, all or none', list],
      '--labels <key=value>': ['any bench with all these labels', labels],
      '--kinds <kinds>': ['any bench with these kinds of device', list],
      '--count <n>': ['how many such benches (default: 1)', number],
      ...SLOT_FLAGS,
      '--priority <level>': 'low, normal, or for an admin high',
      '--idle-minutes <n>': ['end it after this long without a call', number],
      '--patience-minutes <n>': [
        'keep a place in the queue for this long without asking (default: 15)',
        number,
      ],
      '--request-id <id>': 'one id makes one reservation, however often it is sent',
      '--wait': 'until it is active',
      '--timeout <duration>': ['wait, but give up after this long, such as 30m', duration],
      '--bitstream <file>': "for a command: run the bench's app on this build of its gateware",
      '--device <name>': 'the device for that, if the bench has several',
    },
    run: async (command, { wait, timeout, bitstream, device, ...flags }: ReserveFlags) => {
      const request = requestFrom(flags);
      if (bitstream === undefined ? device !== undefined : command.length === 0)
        throw new BenchgateError(
          'invalid_arguments',
          '--device goes with --bitstream, and that with "-- COMMAND".',
        );
      if (command.length > 0) {
        if (!process.argv.includes('--'))
          throw new BenchgateError(
            'invalid_arguments',
            `Name a bench with --bench ${String(command[0])}, or put "--" before a command.`,
          );
        const { runReserved } = await import('./run-reserved.js');
        const extend = (flags.minutes ?? flags.until) === undefined;
        return {
          exitCode: await runReserved(request, command, { timeoutMs: timeout, extend, bitstream, device }),
        };
      }
      const reservation = await api<Reservation>('POST', '/reservations', request);
      return (wait ?? timeout) ? awaitStart(reservation, timeout) : reservation;
    },
    // The command's output is its own, and a request may still be waiting for news of the reservation.
    exitCode: (result) => ('exitCode' in result ? result.exitCode : undefined),
    show: (result) => showReservation(result as Reservation),
  });

  clientCommand(program, {
    usage: 'reservations',
    summary: 'list who holds, has booked and waits for benches',
    flags: { '--bench <name>': 'only for this bench', '--user <name>': "only this user's" },
    run: async (_, flags) =>
      (await api<{ reservations: Reservation[] }>('GET', '/reservations', { ...flags, limit: 20_000 }))
        .reservations,
    show: showReservations,
  });

  clientCommand(program, {
    usage: 'extend [bench-or-id]',
    summary: 'make your reservation end later',
    flags: { '--minutes <n>': ['how many to add', number], '--until <time>': ['or the new end', time] },
    run: ([target], flags) =>
      api<Reservation>('POST', '/reservations/extend', { ...which(target), ...flags }),
    show: showReservation,
  });

  clientCommand(program, {
    usage: 'invite <user> [bench-or-id]',
    summary: 'let a colleague use the benches of your reservation',
    flags: { '--remove': 'take the invitation back' },
    run: ([user, target], flags) =>
      api<Reservation>('POST', '/reservations/invite', { ...which(target), user, ...flags }),
    show: showReservation,
  });

  clientCommand(program, {
    usage: 'release [bench-or-id]',
    summary: 'end your hold, booking or place in the queue',
    flags: { '--force <reason>': "as an admin, end someone else's" },
    run: ([target], { force: reason }: { force?: string }) =>
      api<Reservation>('POST', `/reservations/${reason === undefined ? 'release' : 'force-release'}`, {
        ...which(target),
        reason,
      }),
    show: showReservation,
  });
}

export function requestFrom({ bench, ...flags }: ReserveFlags): object {
  return Object.fromEntries(
    Object.entries({ ...flags, benches: bench }).map(([key, value]) => [
      key.replace(/[A-Z]/g, '_$&').toLowerCase(),
      value,
    ]),
  );
}

function which(target?: string): { id?: string; bench?: string } {
  return /^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/i.test(target ?? '') ? { id: target } : { bench: target };
}
