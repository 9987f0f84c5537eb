import { Button, Group, Stack } from '@mantine/core';
import { keepPreviousData, useQuery } from '@tanstack/react-query';
import { useState, type ReactNode } from 'react';
import type { JsonObject } from '#contracts/json';
import { getArtifactEnvelope } from '../api/generated';
import { Loaded } from '../parts/page';
import { Downloads } from './downloads';
import { Plot } from './plot';
import { quantityText } from './quantity';

const FEWEST_POINTS = 8;

type WaveformRecord = JsonObject & {
  artifact_id: string;
  bytes: number;
  points: number;
  x_start: number;
  x_increment: number;
};

/** Of a result that is known to name an artifact. */
export function isWaveform(result: JsonObject): result is WaveformRecord {
  return (
    [result.points, result.x_start, result.x_increment].every(Number.isFinite) &&
    Number(result.x_increment) > 0
  );
}

/** The gateway reduces the stretch in view, so the record's length does not matter here. */
export function Waveform({ record }: { record: WaveformRecord }): ReactNode {
  const { artifact_id, bytes, points, x_start, x_increment } = record;
  const [unit, xUnit, xName] = [record.unit, record.x_unit, record.x_name].map((text) =>
    typeof text === 'string' ? text : undefined,
  );
  const whole = { offset: 0, count: points };
  const [range, setRange] = useState(whole);
  const envelope = useQuery({
    queryKey: ['envelope', artifact_id, range],
    queryFn: () => getArtifactEnvelope({ artifact_id, ...range }),
    placeholderData: keepPreviousData,
    staleTime: 'static',
    gcTime: 0,
  });
  const show = (from: number, to: number): void => {
    const offset = Math.max(0, Math.min(Math.floor(from), points - FEWEST_POINTS));
    setRange({ offset, count: Math.min(Math.max(Math.ceil(to) - offset, FEWEST_POINTS), points - offset) });
  };
  const indexAt = (x: number): number => (x - x_start) / x_increment;
  return (
    <Stack gap={4} className="waveform">
      <Loaded query={envelope}>
        {({ offset, count, channels: [channel] }) => {
          const { lows = [], highs = [] } = channel ?? {};
          const isReduced = lows.length < count;
          return (
            <Plot
              traces={isReduced ? { highest: highs, lowest: lows } : { value: lows }}
              isBand={isReduced}
              unit={unit}
              x={{
                label: xName ?? (xUnit === 's' ? 'time' : 'x'),
                unit: xUnit,
                values: lows.map(
                  (_, stretch) =>
                    x_start + (offset + Math.ceil((stretch * count) / lows.length)) * x_increment,
                ),
              }}
              onZoom={(from, to) => show(indexAt(from), indexAt(to) + 1)}
            />
          );
        }}
      </Loaded>
      <Group gap="4px 10px">
        <span className="dimmed">
          {range.count < points && `${range.count.toLocaleString()} of `}
          {points.toLocaleString()} points, {quantityText(x_increment, xUnit)} apart, from{' '}
          {quantityText(x_start + range.offset * x_increment, xUnit)}
        </span>
        <Group gap={4} mr="auto" data-repeatable>
          <Button
            size="compact-xs"
            onClick={() => show(range.offset + range.count / 4, range.offset + (3 * range.count) / 4)}
          >
            Zoom in
          </Button>
          <Button size="compact-xs" onClick={() => setRange(whole)}>
            Show all
          </Button>
        </Group>
        <Downloads id={artifact_id} bytes={bytes} />
      </Group>
    </Stack>
  );
}
