import { useQueries } from '@tanstack/react-query';
import { useEffect, useRef, useState } from 'react';
import { START_STREAM, START_SWEEP } from '#contracts/instruments';
import { isJsonObject, type JsonObject } from '#contracts/json';
import { getHistory, stopStream } from '../api/generated';
import type { RunningJob, Tool } from '../api/types';
import { useJobs } from '../bench/use-jobs';
import { MINUTE_MS } from '../parts/time';
import { useMe } from '../shell/me';
import { resultOfCall } from '../tools/call-tool';
import { argumentsText } from './arguments-text';

const SAMPLE_EVERY_MS = 250;
/** For a tab that dies before it can stop its streams. */
const LONGEST_STREAM_MS = 10 * MINUTE_MS;
const ENDED_KEPT = 4;

export interface InstrumentJob {
  id: string;
  sort: 'stream' | 'sweep';
  tool: Tool;
  /** Its tool, and arguments such as the channel. */
  title: string;
  progress?: RunningJob['progress'];
}

export interface InstrumentJobs {
  shown: InstrumentJob[];
  close: (id: string) => void;
  startStream: (tool: Tool, parameters: JsonObject) => Promise<void>;
  startSweep: (tool: Tool, parameters: JsonObject, course: JsonObject) => Promise<void>;
}

/** The viewer's streams and sweeps on one instrument, from whichever client. They stay in view after their end. */
export function useInstrumentJobs(bench: string, place: string, tools: Tool[]): InstrumentJobs {
  const { user } = useMe();
  const running =
    useJobs(bench)?.filter(
      (job) => job.user === user && (job.tool === START_STREAM || job.tool === START_SWEEP),
    ) ?? [];
  const [ids, setIds] = useState<string[]>([]);
  const [closed, setClosed] = useState<string[]>([]);
  const runningJob = (id: string): RunningJob | undefined => running.find(({ job_id }) => job_id === id);
  const unseen = running.map(({ job_id }) => job_id).filter((id) => !ids.includes(id));
  if (unseen.length > 0) setIds([...ids, ...unseen]);
  const entries = useQueries({
    queries: ids.map((id) => ({
      queryKey: ['instrument-job', id],
      queryFn: async () => (await getHistory({ id })).entries[0] ?? null,
      staleTime: 'static' as const,
      retry: 3,
    })),
  });
  const known = entries.flatMap(({ data: entry }): InstrumentJob[] => {
    const { instrument_id, command_name, parameters } = isJsonObject(entry?.arguments) ? entry.arguments : {};
    const tool = tools.find(({ bareName }) => bareName === command_name);
    if (!entry || !tool || instrument_id !== place || closed.includes(entry.id)) return [];
    const title = `${tool.bareName} ${argumentsText(tool, parameters, tool.sweeps)}`.trim();
    const sort = entry.tool === START_STREAM ? 'stream' : 'sweep';
    return [{ id: entry.id, sort, tool, title, progress: runningJob(entry.id)?.progress }];
  });
  const tooOld = known.filter(({ id }) => !runningJob(id)).slice(0, -ENDED_KEPT);
  const stopOnLeaving = useStopOnLeaving();

  async function start(name: string, idName: string, tool: Tool, args: JsonObject): Promise<string> {
    const result = await resultOfCall(name, { instrument_id: place, command_name: tool.bareName, ...args });
    const id = String((result as JsonObject)[idName]);
    setIds((before) => (before.includes(id) ? before : [...before, id]));
    return id;
  }

  return {
    shown: known.filter((job) => !tooOld.includes(job)),
    close: (id) => setClosed([...closed, id]),
    async startStream(tool, parameters) {
      const title = `${tool.bareName} ${argumentsText(tool, parameters)}`.trim();
      if (known.some((job) => job.title === title && runningJob(job.id)))
        throw new Error('It is being streamed already.');
      const timing = { interval_ms: SAMPLE_EVERY_MS, duration_ms: LONGEST_STREAM_MS, background: true };
      stopOnLeaving(await start(START_STREAM, 'stream_id', tool, { parameters, ...timing }));
    },
    async startSweep(tool, parameters, course) {
      await start(START_SWEEP, 'sweep_id', tool, { parameters, ...course });
    },
  };
}

/** Also for a stream whose id comes only after the viewer has left. */
function useStopOnLeaving(): (streamId: string) => void {
  const started = useRef<string[]>(undefined);
  useEffect(() => {
    started.current = [];
    const stopAll = (): void => started.current?.splice(0).forEach(stopUnwatched);
    addEventListener('pagehide', stopAll);
    return () => {
      removeEventListener('pagehide', stopAll);
      stopAll();
      started.current = undefined;
    };
  }, []);
  return (id) => (started.current ? void started.current.push(id) : stopUnwatched(id));
}

/** If this fails, the stream still ends at its duration. */
function stopUnwatched(stream_id: string): void {
  stopStream({ stream_id }, { keepalive: true }).catch(() => undefined);
}
