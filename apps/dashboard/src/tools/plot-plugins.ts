import uPlot from 'uplot';

const NAME_LENGTH = 10;
const WHOLE_STEPS = [1, 2, 5, 10, 20, 50, 100, 200, 500];

/** Names in place of the indices. A tick has a long name's end, where serial numbers differ. */
export function categoryAxis(names: string[]): uPlot.Plugin {
  const tickOf = (name = ''): string =>
    name.length > NAME_LENGTH ? `…${name.slice(1 - NAME_LENGTH)}` : name;
  const axis: uPlot.Axis = {
    incrs: WHOLE_STEPS,
    space: 80,
    values: (_, ticks) => ticks.map((tick) => tickOf(names[tick])),
  };
  const legend: uPlot.Series = { value: (_, index) => names[index] ?? '–' };
  return {
    hooks: {},
    opts: (_, options) => ({
      ...options,
      scales: { ...options.scales, x: { time: false, range: [-0.5, names.length - 0.5] } },
      axes: options.axes?.with(0, { ...options.axes[0], ...axis }),
      // A value between two gaps has no line, so it needs its point.
      series: options.series.map((series, index) => ({
        ...series,
        ...(index === 0 ? legend : { points: { show: true, size: 7, fill: series.stroke } }),
      })),
    }),
  };
}

export function limitLines(limits: number[], isDark: boolean): uPlot.Plugin {
  const range = (_: uPlot, least: number | null, most: number | null): uPlot.Range.MinMax => {
    const ends = [least, most, ...limits].filter((end) => end !== null);
    return uPlot.rangeNum(Math.min(...ends), Math.max(...ends), 0.1, true);
  };
  const draw = (plot: uPlot): void => {
    const { ctx, bbox } = plot;
    ctx.save();
    ctx.strokeStyle = isDark ? '#ff9494' : '#b42323';
    ctx.lineWidth = uPlot.pxRatio;
    ctx.setLineDash([6 * uPlot.pxRatio, 4 * uPlot.pxRatio]);
    ctx.beginPath();
    for (const y of limits.map((limit) => plot.valToPos(limit, 'y', true))) {
      ctx.moveTo(bbox.left, y);
      ctx.lineTo(bbox.left + bbox.width, y);
    }
    ctx.stroke();
    ctx.restore();
  };
  return {
    hooks: { draw },
    opts: (_, options) => ({ ...options, scales: { ...options.scales, y: { range } } }),
  };
}
