import type { RunRecord } from '../../record.js';
import { plotsOf, type Plots } from '../plots/plots.js';
import { deviceTable, notableTable, stepTable, type Table } from './tables.js';

/** What follows the summary in both HTML and PDF, in reading order. */
export function sectionsOf(run: RunRecord): (Table | Plots)[] {
  return [deviceTable(run), notableTable(run), plotsOf(run.steps), stepTable(run)].filter(
    (section) => ('rows' in section ? section.rows : section.drawings).length > 0,
  );
}
