import type { ILiveState } from 'benchgate/app';

const GAMMA_STEPS_PER_OCTAVE = 8;

export interface DisplaySettings {
  channel1: boolean;
  channel2: boolean;
  mode: 'spectrum' | 'spectrogram';
  floor_dbfs: number;
  gamma: number;
}

/** How watchers are to draw the captures. None of it reaches the board, or changes a reading. */
export class Display {
  settings: DisplaySettings = {
    channel1: true,
    channel2: true,
    mode: 'spectrum',
    floor_dbfs: -130,
    gamma: 1,
  };
  private readonly liveState: ILiveState;

  constructor(liveState: ILiveState) {
    this.liveState = liveState;
    this.change({});
  }

  change(changes: Partial<DisplaySettings>): DisplaySettings {
    const settings = { ...this.settings, ...changes };
    const step = Math.round(Math.log2(settings.gamma) * GAMMA_STEPS_PER_OCTAVE);
    this.settings = { ...settings, gamma: 2 ** (step / GAMMA_STEPS_PER_OCTAVE) };
    this.liveState.publish({ display: this.settings });
    return this.settings;
  }
}
