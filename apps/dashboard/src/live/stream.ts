import { useDocumentVisibility } from '@mantine/hooks';
import { useEffect } from 'react';
import { checkSession, queryClient } from '../api/client';
import type { HistoryFilter, Update } from '../api/types';
import { lab, NOTHING_HEARD, withUpdate } from './lab';
import { Store, useStore } from './store';

const SILENCE_MS = 12_000;
const LONGEST_RETRY_MS = 4000;
const READ_AGAIN_AFTER_MS = 150;

/** The query of the stream, as the page in view wants it. */
const interest = new Store('');

export function useInterest(wanted: HistoryFilter & { calls: boolean; watch?: string }): void {
  const query = toQuery(wanted);
  useEffect(() => {
    lab.set({ ...lab.value, calls: undefined });
    interest.set(query);
    return () => interest.set('');
  }, [query]);
}

export function toQuery(values: Record<string, string | boolean | undefined>): string {
  return String(
    new URLSearchParams(
      Object.entries(values).flatMap(([key, value]) => (value ? [[key, String(value)]] : [])),
    ),
  );
}

/** A hidden tab has no stream: a browser opens only six connections to a host, and Stop must find one free. */
export function useStream(): void {
  const query = useStore(interest, String);
  const isVisible = useDocumentVisibility() === 'visible';
  useEffect(() => (isVisible ? follow(query) : undefined), [query, isVisible]);
  useEffect(() => () => lab.set(NOTHING_HEARD), []);
}

function follow(query: string): () => void {
  let source: EventSource;
  let timer: number | undefined;
  let retryMs = 250;

  function connect(): void {
    let isFirst = true;
    source = new EventSource(`/api/v1/events?${query}`);
    source.onerror = lose;
    source.onmessage = ({ data }: MessageEvent<string>) => {
      const update = JSON.parse(data) as Update;
      if (isFirst && lab.value.link === 'lost') void queryClient.invalidateQueries();
      lab.set(withUpdate(isFirst ? NOTHING_HEARD : lab.value, update, new URLSearchParams(query)));
      update.changed?.forEach(readAgainSoon);
      isFirst = false;
      retryMs = 250;
      after(SILENCE_MS, lose);
    };
    after(SILENCE_MS, lose);
  }

  function lose(): void {
    source.close();
    lab.set({ ...lab.value, link: 'lost' });
    checkSession();
    after((retryMs = Math.min(2 * retryMs, LONGEST_RETRY_MS)), connect);
  }

  function after(milliseconds: number, act: () => void): void {
    clearTimeout(timer);
    timer = window.setTimeout(act, milliseconds);
  }

  connect();
  return () => {
    source.close();
    clearTimeout(timer);
  };
}

const due = new Set<string>();

/** However fast a list changes, one read of it is under way at a time. */
function readAgainSoon(list: string): void {
  if (due.has(list)) return;
  due.add(list);
  setTimeout(() => {
    due.delete(list);
    if (queryClient.isFetching({ queryKey: [list] }) > 0) readAgainSoon(list);
    else void queryClient.invalidateQueries({ queryKey: [list] });
  }, READ_AGAIN_AFTER_MS);
}
