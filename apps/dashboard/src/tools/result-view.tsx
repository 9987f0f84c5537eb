import { Stack } from '@mantine/core';
import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { isJsonObject, type JsonObject } from '#contracts/json';
import { readArtifact } from '../api/generated';
import { DataTable } from '../parts/data-table';
import { Code, Facts } from '../parts/text';
import { Downloads } from './downloads';
import { Plot } from './plot';
import { isWaveform, Waveform } from './waveform';

const PLOTTED_FROM = 12;
const INLINE_CHARACTERS = 200;
const SHOWN_CHARACTERS = 20_000;
const DEEPEST = 3;
const MOST_KEYS = 100;

/** Any JSON, as a person would want it: readings with units, long lists of numbers as plots. */
export function ResultView({ value, depth = 0 }: { value: unknown; depth?: number }): ReactNode {
  if (isSeries(value)) return <Plot traces={{ value }} />;
  if (isTable(value)) return <Rows rows={value} />;
  if (!isJsonObject(value) || depth >= DEEPEST || Object.keys(value).length > MOST_KEYS)
    return <Plain value={value} />;
  const { artifact_id: id, unit } = value;
  if (typeof id === 'string' && /^[\da-f-]{36}$/.test(id) && typeof value.bytes === 'number')
    return isWaveform(value) ? (
      <Waveform key={id} record={value} />
    ) : (
      <Artifact id={id} bytes={value.bytes} />
    );
  if (typeof value.value === 'number' && typeof unit === 'string' && Object.keys(value).length === 2)
    return (
      <span className="mono">
        {value.value} {unit}
      </span>
    );
  const entries = Object.entries(value);
  const traces = entries.filter((entry): entry is [string, Series] => isSeries(entry[1]));
  const rest = entries.filter(([, inner]) => !isSeries(inner));
  return (
    <Stack gap={4}>
      <Facts
        facts={Object.fromEntries(
          rest.map(([key, inner]) => [key, <ResultView key={key} value={inner} depth={depth + 1} />]),
        )}
      />
      {traces.length > 0 && <Plot traces={Object.fromEntries(traces)} />}
    </Stack>
  );
}

type Series = (number | null)[];

function isSeries(value: unknown): value is Series {
  return (
    Array.isArray(value) &&
    value.length >= PLOTTED_FROM &&
    value.every((item) => item === null || typeof item === 'number')
  );
}

function isTable(value: unknown): value is JsonObject[] {
  const isFlat = (row: unknown): boolean =>
    isJsonObject(row) && Object.values(row).every((cell) => Object(cell) !== cell);
  return Array.isArray(value) && value.length > 0 && value.length <= MOST_KEYS && value.every(isFlat);
}

function Rows({ rows }: { rows: JsonObject[] }): ReactNode {
  const cells = [...new Set(rows.flatMap(Object.keys))].map(
    (key) => [key, ([, row]: [number, JsonObject]) => key in row && <Plain value={row[key]} />] as const,
  );
  return (
    <DataTable
      rows={[...rows.entries()]}
      keyOf={([index]) => String(index)}
      columns={Object.fromEntries(cells)}
      empty={null}
    />
  );
}

function Plain({ value }: { value: unknown }): ReactNode {
  const text = typeof value === 'string' ? value : JSON.stringify(value ?? null);
  if (text.length <= INLINE_CHARACTERS) return <span className="mono wrap">{text}</span>;
  return <Code>{text.length > SHOWN_CHARACTERS ? `${text.slice(0, SHOWN_CHARACTERS)}…` : text}</Code>;
}

export function Artifact({ id, bytes }: { id: string; bytes: number }): ReactNode {
  const { data } = useQuery({
    queryKey: ['artifact', id],
    queryFn: () => readArtifact({ artifact_id: id, plot: true }),
    staleTime: 'static',
    gcTime: 0,
  });
  return (
    <Stack gap={4}>
      <Downloads id={id} bytes={bytes} />
      {data?.png && (
        <img
          src={`data:image/png;base64,${data.png}`}
          alt={`A plot of ${data.name}`}
          style={{ maxWidth: '100%' }}
        />
      )}
    </Stack>
  );
}
