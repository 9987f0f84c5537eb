import { useComputedColorScheme } from '@mantine/core';
import { useElementSize } from '@mantine/hooks';
import { useEffect, useRef, type ReactNode } from 'react';
import uPlot from 'uplot';

const HEIGHT = 190;
const TRACE_COLOURS = ['#4c6ef5', '#e8590c', '#2f9e44', '#ae3ec9', '#1098ad', '#e03131'];

/** Against the index of each value. Dragging zooms, and a double click zooms out. */
export function Plot({ traces }: { traces: Record<string, (number | null)[]> }): ReactNode {
  const { ref, width } = useElementSize<HTMLDivElement>();
  const holder = useRef<HTMLDivElement>(null);
  const plot = useRef<uPlot>(undefined);
  const isDark = useComputedColorScheme() === 'dark';
  const names = JSON.stringify(Object.keys(traces));

  useEffect(() => {
    if (!holder.current || width === 0) return undefined;
    const line = { stroke: isDark ? '#ffffff1c' : '#00000014', width: 1 };
    const axis = { stroke: isDark ? '#a3a9b1' : '#5a626b', grid: line, ticks: line };
    const series = (JSON.parse(names) as string[]).map((label, index) => ({
      label,
      stroke: TRACE_COLOURS[index % TRACE_COLOURS.length],
    }));
    const options = {
      width,
      height: HEIGHT,
      scales: { x: { time: false } },
      axes: [
        { ...axis, size: 30 },
        { ...axis, size: 60 },
      ],
    };
    const made = (plot.current = new uPlot(
      { ...options, series: [{ label: 'index' }, ...series] },
      [],
      holder.current,
    ));
    return () => made.destroy();
  }, [names, width, isDark]);

  useEffect(() => {
    const values = Object.values(traces);
    const length = Math.max(...values.map((each) => each.length));
    plot.current?.setData([Array.from({ length }, (_, index) => index), ...values]);
  });

  return (
    <div ref={ref} style={{ overflow: 'hidden', minHeight: HEIGHT }}>
      <div ref={holder} role="img" aria-label={`A plot of ${Object.keys(traces).join(', ')}`} />
    </div>
  );
}
