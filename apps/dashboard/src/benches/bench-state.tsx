import type { ReactNode } from 'react';
import type { Bench } from '../api/types';
import { Status, type Tone } from '../parts/status';
import { TimeLeft, timeText } from '../parts/time';
import { useMe } from '../shell/me';

export function stateOf(bench: Bench): [word: string, tone: Tone] {
  if (bench.state === 'quarantined') return ['Quarantined', 'bad'];
  if (bench.state !== 'online') return [bench.state === 'offline' ? 'Offline' : 'Not joined', 'idle'];
  if (bench.stopped) return ['Stopped', 'bad'];
  if (bench.makingSafe) return ['Making safe', 'warn'];
  if (bench.hold)
    return [
      bench.hold.handsOn ? 'Hands-on' : bench.hold.kind === 'maintenance' ? 'Maintenance' : 'Held',
      'busy',
    ];
  return bench.draining === undefined ? ['Free', 'good'] : ['Drained', 'warn'];
}

export function BenchState({ bench }: { bench: Bench }): ReactNode {
  const [word, tone] = stateOf(bench);
  return <Status tone={tone}>{word}</Status>;
}

export function Holder({ bench: { hold, nextBooking } }: { bench: Bench }): ReactNode {
  const { user } = useMe();
  if (!hold)
    return (
      nextBooking && (
        <span className="dimmed">
          {nextBooking.user} from {timeText(nextBooking.startsAt)}
        </span>
      )
    );
  return (
    <span>
      {hold.user === user ? 'You' : hold.user}{' '}
      <span className="dimmed nowrap">
        · <TimeLeft until={hold.endsAt} />
      </span>
    </span>
  );
}

export function deviceTone(state: string): Tone {
  const tones: Record<string, Tone> = { ready: 'good', failed: 'bad', offline: 'idle' };
  return tones[state] ?? 'warn';
}

/** What is wrong with a bench's devices, in words. */
export function healthOf({ devices, state }: Bench): string[] {
  if (state !== 'online') return [];
  return devices.flatMap((device) =>
    device.state === 'ready' ? [] : `${device.name} ${device.state.replace('_', '-')}`,
  );
}
