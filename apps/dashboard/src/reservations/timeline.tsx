import { Fragment, useState, type CSSProperties, type PointerEvent, type ReactNode } from 'react';
import type { Bench, Reservation } from '../api/types';
import { BenchLink } from '../benches/bench-link';
import { Scrolling } from '../parts/data-table';
import type { Tone } from '../parts/status';
import { timeText, useMinute } from '../parts/time';
import { useMe } from '../shell/me';
import { dragged, localTime, type Span } from './span';

const HOUR = new Intl.DateTimeFormat(undefined, { hour: 'numeric' });
const DAY = new Intl.DateTimeFormat(undefined, { weekday: 'short', day: 'numeric' });

interface Props {
  benches: Bench[];
  reservations: Reservation[];
  view: Span;
  days: number;
  onBook: (bench: string, span: Span) => void;
  onOpen: (reservation: Reservation) => void;
}

/** A narrow screen shows only some hours, and those to come matter most. */
function revealNow(past: HTMLElement | null): void {
  const scroller = past?.closest('.scroll');
  if (past && scroller) scroller.scrollLeft = past.offsetWidth - scroller.clientWidth / 8;
}

export function Timeline({ benches, reservations, view, days, onBook, onOpen }: Props): ReactNode {
  const { user } = useMe();
  const now = useMinute();
  const [drag, setDrag] = useState<{ bench: string; start: number; end: number }>();
  const length = view.until - view.from;
  const ticks = Array.from({ length: days === 1 ? 12 : days }, (_, index) =>
    days === 1 ? localTime(view.from, 0, 2 * index) : localTime(view.from, index),
  );
  const percent = (time: number): number => Math.min(Math.max((100 * (time - view.from)) / length, 0), 100);
  const place = (from: number, until = from): CSSProperties => ({
    left: `${percent(from)}%`,
    width: `${percent(until) - percent(from)}%`,
  });
  const timeAt = ({ clientX, currentTarget }: PointerEvent): number => {
    const { left, width } = currentTarget.getBoundingClientRect();
    return view.from + (length * (clientX - left)) / width;
  };
  const chosen = drag && dragged(drag.start, drag.end, view, days === 1 ? 15 : 60, now);
  const toneOf = (slot: Reservation): Tone =>
    slot.state === 'ended'
      ? 'idle'
      : slot.kind === 'maintenance'
        ? 'warn'
        : slot.user === user
          ? 'good'
          : 'busy';
  return (
    <Scrolling>
      <div className="timeline">
        <div />
        <div className="ticks">
          {ticks.map((tick) => (
            <span key={tick} style={{ left: place(tick).left }}>
              {(days === 1 ? HOUR : DAY).format(tick)}
            </span>
          ))}
        </div>
        {benches.map(({ name, readOnly }, index) => (
          <Fragment key={name}>
            <div className="name">
              <BenchLink name={name} />
            </div>
            <div
              role="group"
              aria-label={`Slots of ${name}`}
              className={readOnly ? 'lane' : 'lane bookable'}
              onPointerDown={(event) => {
                if (readOnly || event.button !== 0 || event.target instanceof HTMLButtonElement) return;
                event.currentTarget.setPointerCapture(event.pointerId);
                setDrag({ bench: name, start: timeAt(event), end: timeAt(event) });
              }}
              onPointerMove={(event) => drag && setDrag({ ...drag, end: timeAt(event) })}
              onPointerCancel={() => setDrag(undefined)}
              onPointerUp={() => {
                if (chosen) onBook(name, chosen);
                setDrag(undefined);
              }}
            >
              {ticks.map((tick) => (
                <div key={tick} className="tick" style={place(tick)} />
              ))}
              {now > view.from && (
                <div
                  ref={index === 0 ? revealNow : undefined}
                  className="past"
                  style={{ ...place(view.from, now), borderWidth: now < view.until ? undefined : 0 }}
                />
              )}
              {reservations
                .filter((slot) => slot.benches.includes(name))
                .map((slot) => {
                  const { id, startsAt = '', endsAt = '', note = '' } = slot;
                  const label = `${`${slot.user} ${note}`.trim()}, ${timeText(startsAt)} to ${timeText(endsAt)}`;
                  return (
                    <button
                      key={id}
                      className={`slot ${toneOf(slot)}`}
                      style={place(Date.parse(startsAt), Date.parse(endsAt))}
                      title={label}
                      aria-label={label}
                      onClick={() => onOpen(slot)}
                    >
                      {slot.user} {note}
                    </button>
                  );
                })}
              {chosen && drag.bench === name && (
                <div className="slot good" style={place(chosen.from, chosen.until)}>
                  {timeText(chosen.from)} to {timeText(chosen.until)}
                </div>
              )}
            </div>
          </Fragment>
        ))}
      </div>
    </Scrolling>
  );
}
