import type { IMCP } from 'benchgate/app';
import type { DisplaySettings } from './display.ts';
import type { Scope } from './scope.ts';
import type { Vector } from './vectors.ts';

interface Switch {
  enabled: boolean;
}

interface Channel {
  channel: 1 | 2;
}

function handlersOf(scope: Scope): Record<string, (args: never) => unknown> {
  const { generator, digitizer, display, sampling, adcBits } = scope;
  const channelState = ({ channel }: Channel) => ({
    channel,
    enabled: display.settings[`channel${channel}`],
  });
  return {
    waveform_initialize: () => generator.initialize(),
    waveform_reset: () => generator.reset(),
    waveform_set_vector: (vector: Vector) => generator.setVector(vector),
    waveform_set_autoscale: ({ enabled }: Switch) => generator.setAutoscale(enabled),
    waveform_get_vectors: () => generator.vectors(),
    waveform_get_sample_rate: () => sampling,
    waveform_get_amplitude_scale: () => generator.amplitudeScale(),

    digitizer_reset: () => digitizer.reset(),
    digitizer_set_channel_enabled: ({ channel, enabled }: Channel & Switch) => {
      display.change({ [`channel${channel}`]: enabled });
      return channelState({ channel });
    },
    digitizer_set_continuous: ({ enabled }: Switch) => digitizer.setContinuous(enabled),
    digitizer_capture_once: () => digitizer.captureOnce(),
    digitizer_read_samples: () => ({ adc_bits: adcBits, ...digitizer.latest('samples') }),
    digitizer_get_sample_rate: () => ({ sample_rate: sampling.sample_rate }),
    digitizer_get_channel_enabled: channelState,

    spectrum_set_mode: ({ mode }: DisplaySettings) => ({ mode: display.change({ mode }).mode }),
    spectrum_get_mode: () => ({ mode: display.settings.mode }),
    spectrum_set_noise_floor: ({ floor_dbfs }: DisplaySettings) => ({
      floor_dbfs: display.change({ floor_dbfs }).floor_dbfs,
    }),
    spectrum_get_noise_floor: () => ({ floor_dbfs: display.settings.floor_dbfs }),
    spectrum_set_gamma: ({ gamma }: DisplaySettings) => ({ gamma: display.change({ gamma }).gamma }),
    spectrum_get_gamma: () => ({ gamma: display.settings.gamma }),
    spectrum_read_latest: () => ({
      bin_spacing_hz: sampling.bin_spacing_hz,
      ...digitizer.latest('spectrum'),
    }),
  };
}

export async function bindTools(mcp: IMCP, scope: Scope): Promise<void> {
  mcp.useWorkQueue(scope.queue);
  // Reads queue too, so that none sees a change that is half made.
  for (const [name, handler] of Object.entries(handlersOf(scope)))
    await mcp.register(name, (args: never) => scope.queue.post(() => handler(args)));
  await mcp.ready();
}
