import { Button, Stack, Text } from '@mantine/core';
import { useInfiniteQuery, useQuery } from '@tanstack/react-query';
import { memo, useState, type ReactNode } from 'react';
import { EXECUTE_SEQUENCE, START_STREAM, START_SWEEP } from '#contracts/instruments';
import { RUN_JAVASCRIPT } from '#contracts/script-run';
import { getHistory } from '../api/generated';
import type { Entry } from '../api/types';
import { Scrolling } from '../parts/data-table';
import { Empty, Loaded } from '../parts/page';
import { Outcome } from '../parts/status';
import { Code, Facts } from '../parts/text';
import { timeText } from '../parts/time';
import { Arguments } from './arguments';

const STEPS_PER_PAGE = 20;
const RUNNING_POLL_MS = 500;
const PREVIEW_CHARACTERS = 160;
const WITH_STEPS = [RUN_JAVASCRIPT, START_SWEEP, START_STREAM, EXECUTE_SEQUENCE];
const DETAIL_TITLES: Record<string, string> = {
  ok: 'Result',
  found_dangerous: 'Nothing was changed. The next entry is the same call, as a dangerous one',
};

/** While a row is open the list holds still, so that it can be read. */
export function CallsTable({ entries }: { entries: Entry[] }): ReactNode {
  const [open, setOpen] = useState<{ id: string; among: Entry[] }>();
  const latest = new Map(entries.map((entry) => [entry.id, entry]));
  const shown = open?.among.map((entry) => latest.get(entry.id) ?? entry) ?? entries;
  const toggle = (id?: string): void =>
    setOpen(id === undefined || id === open?.id ? undefined : { id, among: shown });
  if (shown.length === 0)
    return <Empty title="No calls">Those that you may see appear here as they are made.</Empty>;
  return (
    <Scrolling>
      <table className="table">
        <thead>
          <tr>
            <th>Time</th>
            <th className="wide-only">User</th>
            <th className="wide-only">Where</th>
            <th>Tool</th>
            <th className="wide-only">Arguments</th>
            <th>Outcome</th>
            <th className="wide-only end">Took</th>
          </tr>
        </thead>
        <tbody
          onClick={(event) => {
            const id = (event.target as HTMLElement).dataset.call;
            if (id === undefined) return;
            event.stopPropagation();
            toggle(id);
          }}
        >
          {shown.map((entry) => (
            <Row key={entry.id} entry={entry} isOpen={entry.id === open?.id} />
          ))}
        </tbody>
      </table>
    </Scrolling>
  );
}

/** Plain elements, since a hundred of these may be replaced twenty times a second. */
const Row = memo(function Row({ entry, isOpen }: { entry: Entry; isOpen: boolean }) {
  const { id, at, user, via, bench, device, tool, outcome, durationMs } = entry;
  const preview =
    entry.arguments === null ? '…' : JSON.stringify(entry.arguments).slice(0, PREVIEW_CHARACTERS);
  return (
    <>
      <tr>
        <td className="dimmed nowrap">{timeText(at, true)}</td>
        <td className="wide-only nowrap">{user ?? <span className="dimmed">{via}</span>}</td>
        <td className="wide-only nowrap">{[bench, device].filter(Boolean).join('/')}</td>
        <td>
          <button className="plain-button mono tool-name" data-call={id} aria-expanded={isOpen}>
            {tool}
          </button>
        </td>
        <td className="wide-only clip mono dimmed">{preview === '{}' ? '' : preview}</td>
        <td>
          <Outcome outcome={outcome} />
        </td>
        <td className="wide-only end dimmed">{durationMs === null ? '' : durationText(durationMs)}</td>
      </tr>
      {isOpen && (
        <tr className="detail">
          <td colSpan={7}>
            <Detail id={id} />
          </td>
        </tr>
      )}
    </>
  );
});

function durationText(milliseconds: number): string {
  return milliseconds < 1000 ? `${milliseconds.toFixed(1)} ms` : `${(milliseconds / 1000).toFixed(1)} s`;
}

function Detail({ id }: { id: string }): ReactNode {
  const query = useQuery({
    queryKey: ['entry', id],
    queryFn: async () => (await getHistory({ id })).entries[0] ?? null,
    refetchInterval: ({ state }) => (state.data?.outcome === 'pending' ? RUNNING_POLL_MS : false),
    gcTime: 0,
  });
  return (
    <Loaded query={query}>
      {(entry) =>
        entry && (
          <Stack gap="xs">
            {WITH_STEPS.includes(entry.tool) && (
              <Steps key={entry.outcome} parent={id} isRunning={entry.outcome === 'pending'} />
            )}
            <Facts
              facts={{
                Id: id,
                User: entry.user,
                Client: entry.client,
                'Way in': entry.via,
                Token: entry.token,
                Bench: entry.bench,
                Device: entry.device,
                Serial: entry.serial,
                Risk: entry.risk,
                Confirmation: entry.confirmation,
                'Step of': entry.parent,
              }}
            />
            <Arguments tool={entry.tool} value={entry.arguments} />
            <Recorded title="Sent to the instrument (>) and its replies (<)" text={entry.wire} />
            <Recorded title={DETAIL_TITLES[entry.outcome] ?? 'Error'} text={entry.detail} />
          </Stack>
        )
      }
    </Loaded>
  );
}

function Recorded({ title, text }: { title: string; text: string | null }): ReactNode {
  return (
    text && (
      <>
        <Text size="xs" c="dimmed">
          {title}
        </Text>
        <Code>{text}</Code>
      </>
    )
  );
}

function Steps({ parent, isRunning }: { parent: string; isRunning: boolean }): ReactNode {
  const query = useInfiniteQuery({
    queryKey: ['steps', parent, isRunning],
    queryFn: ({ pageParam }) => getHistory({ parent, limit: STEPS_PER_PAGE, before: pageParam }),
    initialPageParam: undefined as string | undefined,
    getNextPageParam: ({ next }) => next,
    refetchInterval: isRunning && RUNNING_POLL_MS,
    gcTime: 0,
  });
  return (
    <section aria-label="Its calls">
      <Text size="xs" c="dimmed">
        Its calls, newest first
      </Text>
      <Loaded query={query}>
        {({ pages }) => <CallsTable entries={pages.flatMap(({ entries }) => entries)} />}
      </Loaded>
      {query.hasNextPage && <Button onClick={() => void query.fetchNextPage()}>Earlier calls</Button>}
    </section>
  );
}
