import type { ILiveState } from 'benchgate/app';
import type { GeneratorDriver } from './drivers/generator-driver.ts';
import {
  type AmplitudeScale,
  amplitudeScaleOf,
  binLevelsOf,
  CLEARED_VECTORS,
  type Mix,
  type Vector,
} from './vectors.ts';

export interface VectorList {
  /** Whether the board is known to play them. */
  applied: boolean;
  vectors: readonly Vector[];
}

const FIRST_MIX: Mix = { vectors: CLEARED_VECTORS, autoscale: true };

/** The eight slots. They exist only here: the board holds their sum. */
export class Generator {
  /** Rises whenever the output may have changed. */
  revision = 0;
  private readonly driver: GeneratorDriver;
  private readonly liveState: ILiveState;
  /** Undefined while the board may be playing a holder's tones that an earlier run of the app set. */
  private mix: Mix | undefined;

  constructor(driver: GeneratorDriver, liveState: ILiveState, resuming: boolean) {
    this.driver = driver;
    this.liveState = liveState;
    this.mix = resuming ? undefined : FIRST_MIX;
    this.publish();
  }

  async initialize(): Promise<VectorList> {
    const mix = this.knownMix();
    this.driver.forgetBoardState();
    await this.apply(mix);
    return this.vectors();
  }

  async reset(): Promise<VectorList> {
    // Cleared first, so that no later call can bring back tones that someone tried to silence.
    this.mix = { ...(this.mix ?? FIRST_MIX), vectors: CLEARED_VECTORS };
    try {
      return await this.initialize();
    } catch (error) {
      // The last means of silence. If it fails too, the first error is still the one to report.
      await this.driver.disableDac().catch(console.error);
      throw error;
    }
  }

  setVector(vector: Vector): Promise<AmplitudeScale> {
    const mix = this.knownMix();
    return this.apply({ ...mix, vectors: mix.vectors.with(vector.vector_id, vector) });
  }

  setAutoscale(autoscale: boolean): Promise<AmplitudeScale> {
    return this.apply({ ...this.knownMix(), autoscale });
  }

  vectors(): VectorList {
    return { applied: this.driver.knowsBoardState, vectors: this.knownMix().vectors };
  }

  amplitudeScale(): AmplitudeScale {
    return amplitudeScaleOf(this.knownMix());
  }

  private async apply(mix: Mix): Promise<AmplitudeScale> {
    this.revision++;
    try {
      await this.driver.play(binLevelsOf(mix));
      this.mix = mix;
      return this.amplitudeScale();
    } finally {
      this.publish();
    }
  }

  private knownMix(): Mix {
    if (this.mix) return this.mix;
    throw new Error(
      'Nothing was changed. The app restarted while the bench was held and has lost its slots, though their ' +
        'tones may still be playing. Call waveform_reset, then set the slots again.',
    );
  }

  private publish(): void {
    this.liveState.publish({ generator: this.mix ? { ...this.vectors(), ...this.amplitudeScale() } : null });
  }
}
