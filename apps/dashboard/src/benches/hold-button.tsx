import type { ReactNode } from 'react';
import { releaseBench, reserveBench } from '../api/generated';
import type { Bench, Reservation } from '../api/types';
import { tell } from '../api/use-action';
import { ActionButton } from '../parts/action-button';
import { timeText } from '../parts/time';
import { useMe } from '../shell/me';

/** A person is not at the keyboard to ask after their place, as an AI is. */
export const PATIENCE_MINUTES = 480;

export function HoldButton({
  bench: { name, hold, readOnly, state },
  size,
}: {
  bench: Bench;
  size?: string;
}): ReactNode {
  const { user } = useMe();
  const sized = size ? { size } : {};
  if (readOnly || state === 'not_joined') return null;
  if (hold?.user === user)
    return <ReleaseButton id={hold.id} benches={hold.benches?.join(', ') ?? name} {...sized} />;
  return (
    <ActionButton
      subject={name}
      {...sized}
      act={() => reserveBench({ bench: name, patience_minutes: PATIENCE_MINUTES }).then(announce)}
    >
      {hold ? 'Queue' : 'Reserve'}
    </ActionButton>
  );
}

export function ReleaseButton({
  id,
  benches,
  ...rest
}: {
  id: string;
  benches: string;
  size?: string;
}): ReactNode {
  return (
    <ActionButton
      subject={benches}
      warning={`On ${benches}, jobs are stopped and the safe state runs.`}
      act={() => releaseBench({ id })}
      {...rest}
    >
      Release
    </ActionButton>
  );
}

export function announce({
  state,
  benches,
  startsAt = '',
  endsAt = '',
  position,
  expectedStart,
}: Reservation): void {
  if (state === 'queued')
    tell(
      `You are number ${position ?? 1} in the queue${expectedStart ? `, and can expect it by ${timeText(expectedStart)}` : ''}.`,
    );
  else
    tell(
      `${benches.join(', ')} is yours ${state === 'booked' ? `from ${timeText(startsAt)} ` : ''}until ${timeText(endsAt)}.`,
    );
}
