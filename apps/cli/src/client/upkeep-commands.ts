import { setTimeout as sleep } from 'node:timers/promises';
import type { Command } from 'commander';
import { api } from './api.js';
import { persistently } from './await-reservation.js';
import { clientCommand, segment } from './client-command.js';
import { list, pastTime } from './flag-values.js';
import { table, tell } from './output.js';
import { requestFrom, SLOT_FLAGS } from './reservation-commands.js';
import { localTime, showReservation, type Reservation } from './reservation-text.js';

const POLL_MS = 500;

interface Status {
  state: string;
  hold?: { user: string; endsAt: string };
  makingSafe?: boolean;
}

interface Use {
  bench: string;
  heldPercent: number;
  heldMinutes: number;
  maintenanceMinutes: number;
  reservations: number;
  users: number;
  meanWaitMinutes: number | null;
}

/** Under `bench`: taking benches out of service, and seeing how much they are used. */
export function addUpkeepCommands(bench: Command): void {
  clientCommand(bench, {
    usage: 'drain <name>',
    summary: 'let the present hold run out, and begin no other',
    flags: {
      '--reason <text>': 'shown to those who wait',
      '--wait': 'until nobody holds it and its safe state has run',
    },
    run: async ([name = ''], { reason, wait }: { reason?: string; wait?: true }) => {
      await api('PUT', `/benches/${segment(name)}/drain`, { reason });
      const look = (): Promise<Status> =>
        persistently(() => api<Status>('GET', '/status', { bench: name }), 60_000);
      let status = await look();
      if (wait && status.hold) tell(drainText(status));
      for (; wait && (status.hold ?? status.makingSafe); status = await look()) await sleep(POLL_MS);
      return status;
    },
    show: drainText,
  });

  clientCommand(bench, {
    usage: 'undrain <name>',
    summary: 'let a drained bench be held again',
    run: ([name]) => api<{ bench: string }>('DELETE', `/benches/${segment(name)}/drain`),
    show: (undrained) => `${undrained.bench} is back in service.`,
  });

  clientCommand(bench, {
    usage: 'maintenance <names>',
    summary: 'book a maintenance window, now or with --start; "release" ends it',
    flags: { ...SLOT_FLAGS, '--displace': 'cut short or cancel the reservations that are in the way' },
    run: ([names = ''], flags) =>
      api<Reservation>('POST', '/maintenance', requestFrom({ bench: list(names), ...flags })),
    show: showReservation,
  });

  clientCommand(bench, {
    usage: 'utilisation',
    summary: 'show how much each bench was held',
    flags: {
      '--since <time>': ['a time, or how long ago (default: 7d)', pastTime],
      '--until <time>': ['default: now', pastTime],
    },
    run: async (_, flags) => (await api<{ benches: Use[] }>('GET', '/utilisation', flags)).benches,
    show: (uses) =>
      table(
        ['BENCH', 'HELD %', 'HELD MIN', 'MAINTENANCE MIN', 'RESERVATIONS', 'USERS', 'MEAN WAIT MIN'],
        uses.map((use) => [
          use.bench,
          use.heldPercent,
          use.heldMinutes,
          use.maintenanceMinutes,
          use.reservations,
          use.users,
          use.meanWaitMinutes,
        ]),
      ),
  });
}

function drainText({ state, hold, makingSafe }: Status): string {
  if (hold) return `Draining: ${hold.user} holds it until ${localTime(hold.endsAt)}.`;
  return makingSafe
    ? 'Draining: its safe state is running.'
    : `Drained. Nobody holds it, and it is ${state}.`;
}
