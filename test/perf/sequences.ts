import { headersFor, Lab } from '../support/lab.ts';
import type { Scratch } from '../support/scratch.ts';
import { round } from './calls.ts';
import { bareQuery, DMM, simulatorProcess } from './instruments.ts';
import { percentile } from './load.ts';

const FORMATS = ['html', 'pdf', 'junit', 'csv', 'json'];

/** A run of readings beside the same queries on a bare socket, and its reports. */
export async function sequences(scratch: Scratch): Promise<void> {
  const lab = await Lab.start(scratch);
  const address = await simulatorProcess(scratch, DMM);
  await lab.addBench('lan', [{ name: 'dmm', address }]);
  const query = bareQuery(scratch, address);
  const rows: Record<string, object> = {};
  for (const count of [1000, 10_000, 50_000]) {
    const config = {
      instrument_id: 'dmm',
      command_name: 'measure_voltage_dc',
      low_limit: -0.1,
      high_limit: 0.1,
    };
    const values = Array.from({ length: count }, (_, index) => index);
    const steps = [
      {
        type: 'repeat',
        config: { values, steps: [{ name: 'Reading {value}', type: 'numeric_limit', config }] },
      },
    ];
    const yaml = JSON.stringify({ name: `${count} readings`, steps });
    let drafted: any;
    const draftMs = await timed(async () => (drafted = await lab.rest('POST /sequences', { yaml })));
    if (drafted.error) throw new Error(drafted.error.message);
    const benches = drafted.reviews.map(({ bench, basis }) => ({ bench, basis }));
    await lab.rest(
      `POST /sequences/${drafted.id}/versions/1/approvals`,
      { benches },
      await lab.adminSession(),
    );
    const [added, reports] = [[], FORMATS.map(() => [])] as [number[], number[][]];
    for (let turn = 0; turn < 3; turn++) {
      const bareMs = await timed(async () => {
        for (let step = 0; step < count; step++) await query();
      });
      let id = '';
      const runMs = await timed(async () => {
        id = (await lab.call('run_sequence', { id: drafted.id, serial_number: 'SN' })).result.run_id;
        const { verdict, counts } = await lab.rest(`GET /runs/${id}?steps=none&wait_seconds=40`);
        if (counts.pass !== count) throw new Error(`The run ended as ${verdict}.`);
      });
      added.push((runMs - bareMs) / count);
      for (const [index, format] of FORMATS.entries())
        reports[index].push(await timed(() => report(lab, id, format)));
    }
    rows[`${count} steps`] = {
      'draft ms': Math.round(draftMs),
      'ms a step adds': round(percentile(added, 50)),
      ...Object.fromEntries(
        FORMATS.map((format, index) => [`${format} ms`, Math.round(percentile(reports[index], 50))]),
      ),
    };
  }
  console.table(rows);
}

async function report(lab: Lab, id: string, format: string): Promise<void> {
  const response = await fetch(`${lab.url}/api/v1/runs/${id}/report?format=${format}`, {
    headers: headersFor(lab.tokens.admin),
  });
  if (!response.ok) throw new Error(await response.text());
  await response.arrayBuffer();
}

async function timed(work: () => Promise<unknown>): Promise<number> {
  const start = performance.now();
  await work();
  return performance.now() - start;
}
