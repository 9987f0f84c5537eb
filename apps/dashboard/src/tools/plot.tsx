import { useComputedColorScheme } from '@mantine/core';
import { useElementSize } from '@mantine/hooks';
import { useEffect, useEffectEvent, useRef, type ReactNode } from 'react';
import uPlot from 'uplot';
import { categoryAxis, limitLines } from './plot-plugins';
import { quantityText } from './quantity';

const HEIGHT = 190;
const TRACE_COLOURS = ['#4c6ef5', '#e8590c', '#2f9e44', '#ae3ec9', '#1098ad', '#e03131'];

interface Props {
  /** A null is a gap. */
  traces: Record<string, (number | null)[]>;
  unit?: string;
  /** The two traces are the upper and lower edge of one signal. */
  isBand?: boolean;
  /** Default: the index of each value. */
  x?: { label: string; unit?: string; values: number[] };
  /** In place of `x`: what each value belongs to, such as a board. */
  categories?: { label: string; names: string[] };
  /** Drawn as dashed lines, and always in view. */
  limits?: number[];
  /** For an owner that has finer data for the stretch which was dragged over. */
  onZoom?: (from: number, to: number) => void;
}

/** Dragging zooms, and without `onZoom` a double click zooms out. */
export function Plot({ traces, unit, isBand, x, categories, limits = [], onZoom }: Props): ReactNode {
  const [xLabel, xUnit] = [(x ?? categories)?.label ?? 'index', x?.unit];
  const zoomsItself = onZoom === undefined;
  const zoom = useEffectEvent((from: number, to: number) => onZoom?.(from, to));
  const { ref, width } = useElementSize<HTMLDivElement>();
  const holder = useRef<HTMLDivElement>(null);
  const plot = useRef<uPlot>(undefined);
  const isDark = useComputedColorScheme() === 'dark';
  // As text, so that the plot is made again only when they differ.
  const layout = JSON.stringify([Object.keys(traces), limits, categories?.names]);

  useEffect(() => {
    if (!holder.current || width === 0) return undefined;
    const [names, levels, xNames] = JSON.parse(layout) as [string[], number[], string[] | null];
    const line = { stroke: isDark ? '#ffffff1c' : '#00000014', width: 1 };
    const axis = { stroke: isDark ? '#a3a9b1' : '#5a626b', grid: line, ticks: line };
    const series = names.map((label, index) => ({
      label,
      ...legendIn(unit),
      stroke: TRACE_COLOURS[isBand ? 0 : index % TRACE_COLOURS.length],
    }));
    const onSelect = (made: uPlot): void => {
      const { left, width: dragged } = made.select;
      made.setSelect({ left: 0, top: 0, width: 0, height: 0 }, false);
      if (dragged > 0) zoom(made.posToVal(left, 'x'), made.posToVal(left + dragged, 'x'));
    };
    const plugins = [
      ...(xNames ? [categoryAxis(xNames)] : []),
      ...(levels.length > 0 ? [limitLines(levels, isDark)] : []),
    ];
    const options = {
      plugins,
      width,
      height: HEIGHT,
      bands: isBand ? [{ series: [1, 2] as [number, number], fill: `${TRACE_COLOURS[0]}88` }] : [],
      scales: { x: { time: false } },
      axes: [
        { ...axis, size: 30, ...(xUnit && { space: 80 }), ...ticksIn(xUnit) },
        { ...axis, size: unit ? 84 : 60, ...ticksIn(unit) },
      ],
      ...(!zoomsItself && { cursor: { drag: { setScale: false } }, hooks: { setSelect: [onSelect] } }),
    };
    const made = (plot.current = new uPlot(
      { ...options, series: [{ label: xLabel, ...legendIn(xUnit) }, ...series] },
      [],
      holder.current,
    ));
    return () => made.destroy();
  }, [layout, width, isDark, unit, isBand, xLabel, xUnit, zoomsItself]);

  useEffect(() => {
    const values = Object.values(traces);
    const length = Math.max(...values.map((each) => each.length));
    plot.current?.setData([x?.values ?? Array.from({ length }, (_, index) => index), ...values]);
  });

  return (
    <div ref={ref} style={{ overflow: 'hidden', minHeight: HEIGHT }}>
      <div ref={holder} role="img" aria-label={`A plot of ${Object.keys(traces).join(', ')}`} />
    </div>
  );
}

function ticksIn(unit?: string): uPlot.Axis {
  return unit ? { values: (_, ticks) => ticks.map((tick) => quantityText(tick, unit)) } : {};
}

function legendIn(unit?: string): uPlot.Series {
  return unit
    ? { value: (_, value: number | null) => (value === null ? '–' : quantityText(value, unit)) }
    : {};
}
