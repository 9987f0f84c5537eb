import { cpSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import * as fc from 'fast-check';
import { beforeAll, describe, expect, it } from 'vitest';
import { ROOT } from '../support/command.ts';
import { fileScratch } from '../support/file-scratch.ts';
import { Lab, type TestBench } from '../support/lab.ts';
import { CLIENTS, textOf } from '../support/mcp-clients.ts';

const FFTSCOPE = { name: 'fftscope', app: `${ROOT}examples/apps/fftscope`, simulate: true };

type Caller = (bench: TestBench, tool: string, args?: object) => Promise<any>;

const scratch = fileScratch();
let lab: Lab;
const mcpCallers: Caller[] = [];

const overRest: Caller = async (bench, tool, args) => {
  const { result, error } = await lab.call(`fftscope__${tool}`, { ...args, bench: bench.name });
  if (error) throw new Error(`${error.code}: ${error.message}`);
  return result;
};

beforeAll(async () => {
  lab = await Lab.start(scratch);
  for (const { connect } of CLIENTS) {
    const client = await connect(lab);
    mcpCallers.push(async (bench, tool, args) => {
      const result = await client.call(`fftscope__${tool}`, { ...args, bench: bench.name });
      if (result.isError) throw new Error(textOf(result));
      return JSON.parse(textOf(result));
    });
  }
});

it('shows a 5 kHz tone at -6 dBFS in bin 51, and is silent and still once released', async () => {
  const bench = await lab.addBench('tone', [FFTSCOPE]);
  const call = (tool: string, args?: object) => mcpCallers[0](bench, tool, args);
  const measure = async (): Promise<number[]> => {
    await call('digitizer_capture_once');
    return (await call('spectrum_read_latest')).channel1;
  };

  const { sample_rate, fft_length } = await call('waveform_get_sample_rate');
  const bin = Math.round((5000 * fft_length) / sample_rate);
  await call('waveform_reset');
  await call('waveform_set_vector', { vector_id: 0, bin, amplitude_dbfs: -6, enabled: true });
  const spectrum = await measure();
  expect(spectrum.indexOf(Math.max(...spectrum))).toBe(51);
  expect(Math.abs(spectrum[51] + 6)).toBeLessThan(0.5);

  await call('digitizer_set_continuous', { enabled: true });
  await lab.release({ bench: bench.name });
  const safeSteps = async () =>
    (await lab.history()).slice(0, 10).map(({ tool, arguments: args, outcome }) => [tool, args, outcome]);
  await expect
    .poll(safeSteps)
    .toContainEqual(['fftscope__digitizer_set_continuous', { enabled: false }, 'ok']);
  await lab.reserve({ bench: bench.name });
  expect(Math.max(...(await measure()))).toBeLessThan(-85);
});

describe('eight concurrent callers, while capture is continuous', async () => {
  /** One letter for each operation that the board logged. Any other operation is a "?". */
  const LETTERS: Record<string, string> = {
    register: 'r',
    'trigger 64 0': 'S',
    'wireIns 0 1': 'G',
    'wireIns 0 0': 'g',
    'wireIns 1 1': 'D',
    'wireIns 1 0': 'd',
    'wireIns 2 1': 'A',
    'wireIns 2 0': 'a',
    'trigger 66 0': 'C',
    'pipe 128 2048': 'p',
    'trigger 65 0': 'F',
  };
  /** A move of one tone rewrites two bins at most, since the tones are too quiet for autoscale. */
  const SEQUENCES =
    /(?<reload>r{1024}SGgr{0,8}S)|(?<retune>r{0,2}S)|(?<reset>DdAa)|(?<capture>CpFpF)|(?<torn>.)/g;

  function sequencesOn(bench: TestBench): Record<string, number> {
    const letters = bench.boardLog().map(({ op, address, bit, length, changed }) => {
      const detail = changed?.flatMap(Object.values) ?? (op === 'register' ? [] : [address, bit ?? length]);
      return LETTERS[[op, ...detail].join(' ')] ?? '?';
    });
    const counts = { reload: 0, retune: 0, reset: 0, capture: 0, torn: 0 };
    for (const { groups = {} } of letters.join('').matchAll(SEQUENCES))
      for (const name in groups) if (groups[name]) counts[name]++;
    return counts;
  }

  const WEIGHTS = {
    waveform_set_vector: 40,
    waveform_set_autoscale: 5,
    waveform_reset: 1,
    waveform_initialize: 2,
    digitizer_capture_once: 20,
    digitizer_reset: 12,
    spectrum_read_latest: 15,
    waveform_get_vectors: 5,
  };
  const TOOLS = Object.entries(WEIGHTS).flatMap(([tool, weight]) => Array<string>(weight).fill(tool));
  const STEPS = await fc.sample(
    fc.noBias(fc.record({ tool: fc.constantFrom(...TOOLS), offset: fc.nat(62) })),
    {
      seed: 1000,
      numRuns: 1000,
    },
  );
  const stepsOf = (...tools: string[]) => STEPS.filter(({ tool }) => tools.includes(tool)).length;

  /** Each caller has a slot and 64 bins of its own. Gives the spectra that were read. */
  async function interleave(bench: TestBench, steps: typeof STEPS): Promise<number[][]> {
    const spectra: number[][] = [];
    const callers = [overRest, overRest, ...mcpCallers];
    await overRest(bench, 'waveform_reset');
    await overRest(bench, 'digitizer_set_continuous', { enabled: true });
    await Promise.all(
      [...callers, ...callers].map(async (call, slot) => {
        for (const { tool, offset } of steps.filter((_, index) => index % 8 === slot)) {
          const args = {
            waveform_set_vector: {
              vector_id: slot,
              bin: 64 * slot + 1 + offset,
              amplitude_dbfs: -20,
              enabled: true,
            },
            waveform_set_autoscale: { enabled: offset % 2 === 0 },
          }[tool];
          const result = await call(bench, tool, args);
          if (tool === 'spectrum_read_latest') spectra.push(result.channel1);
        }
      }),
    );
    await overRest(bench, 'digitizer_set_continuous', { enabled: false });
    return spectra;
  }

  it('tear and double no sequence in 1,000 operations over REST and MCP', async () => {
    const bench = await lab.addBench('queued', [FFTSCOPE]);
    const spectra = await interleave(bench, STEPS);
    const { frame } = await overRest(bench, 'spectrum_read_latest');

    // The first reload and the first reset come before the steps.
    expect(sequencesOn(bench)).toEqual({
      torn: 0,
      reload: 1 + stepsOf('waveform_reset', 'waveform_initialize'),
      retune: stepsOf('waveform_set_vector', 'waveform_set_autoscale'),
      reset: 1 + stepsOf('digitizer_reset'),
      capture: frame,
    });
    expect(frame).toBeGreaterThan(1 + stepsOf('digitizer_capture_once'));

    // The log has no pipe reads, but a torn one would smear a tone, or show a slot in two places.
    const tones = spectra.map((spectrum) => [...spectrum.entries()].filter(([, dbfs]) => dbfs > -60));
    expect(new Set(tones.flat().map(([, dbfs]) => Math.round(dbfs)))).toEqual(new Set([-20]));
    for (const found of tones) expect(new Set(found.map(([bin]) => bin >> 6)).size).toBe(found.length);
  });

  it('do tear them in a copy of the app whose queue does not queue', async () => {
    const app = join(scratch.folder(), 'app');
    cpSync(FFTSCOPE.app, app, { recursive: true });
    const main = join(app, 'main.ts');
    writeFileSync(
      main,
      readFileSync(main, 'utf8').replace('new WorkQueue()', '{ post: Promise.try.bind(Promise) }'),
    );
    const bench = await lab.addBench('unqueued', [{ ...FFTSCOPE, app }]);

    // Two captures at once would starve one and end the loop, so only the loop captures here.
    const steps = STEPS.filter(({ tool }) => tool === 'waveform_set_vector');
    const torn = () => interleave(bench, steps).then(() => sequencesOn(bench).torn);
    // More than a capture that is still under way would account for.
    await expect.poll(torn, { timeout: 50_000 }).toBeGreaterThan('CpFpF'.length);
  });
});
