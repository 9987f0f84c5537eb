import type { State } from './state.ts';

const input = (id: string): HTMLInputElement => document.getElementById(id) as HTMLInputElement;

let state: State = {};

function call(tool: string, args?: object): void {
  input('problem').textContent = '';
  FrontPanelPage.call(tool, args).catch((error: unknown) => {
    input('problem').textContent = (error as Error).message;
    show(true);
  });
}

/** A control shows what the app says, and not what was asked of it. */
function show(evenInHand = false): void {
  const { display, generator, continuous, sampling } = state;
  const boxes = {
    continuous,
    channel1: display?.channel1,
    channel2: display?.channel2,
    spectrogram: display?.mode === 'spectrogram',
  };
  for (const [id, checked] of Object.entries(boxes))
    Object.assign(input(id), { checked, indeterminate: !display });
  for (const [id, value] of Object.entries({
    floor: display?.floor_dbfs,
    gamma: Math.log2(display?.gamma ?? 1),
  }))
    if (evenInHand || !input(id).matches(':active')) input(id).value = String(value);
  const tones = generator?.vectors
    .filter(({ enabled }) => enabled)
    .map(
      ({ bin, amplitude_dbfs }) =>
        `${(bin * (sampling?.bin_spacing_hz ?? NaN)).toFixed(0)} Hz at ${amplitude_dbfs} dBFS`,
    );
  input('tones').textContent = tones ? `Tones: ${tones.join(', ') || 'none'}` : 'The tones are not known.';
}

FrontPanelPage.onState((latest) => {
  state = latest;
  show();
});

const CLICKS: Record<string, (isOn: boolean) => void> = {
  capture: () => call('digitizer_capture_once'),
  continuous: (enabled) => call('digitizer_set_continuous', { enabled }),
  channel1: (enabled) => call('digitizer_set_channel_enabled', { channel: 1, enabled }),
  channel2: (enabled) => call('digitizer_set_channel_enabled', { channel: 2, enabled }),
  spectrogram: (isOn) => call('spectrum_set_mode', { mode: isOn ? 'spectrogram' : 'spectrum' }),
  silence: () => call('waveform_reset'),
  play: () => {
    const [vector_id, bin, amplitude_dbfs] = ['slot', 'bin', 'level'].map((id) => input(id).valueAsNumber);
    call('waveform_set_vector', { vector_id, bin, amplitude_dbfs, enabled: true });
  },
};

for (const [id, act] of Object.entries(CLICKS))
  input(id).addEventListener('click', (event) => {
    act(input(id).checked);
    event.preventDefault();
  });
input('floor').addEventListener('change', () =>
  call('spectrum_set_noise_floor', { floor_dbfs: input('floor').valueAsNumber }),
);
input('gamma').addEventListener('change', () =>
  call('spectrum_set_gamma', { gamma: 2 ** input('gamma').valueAsNumber }),
);
