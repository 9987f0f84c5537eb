import type { DisplaySettings } from '../display.ts';
import type { Capture } from '../drivers/capture-driver.ts';
import type { VectorList } from '../generator.ts';
import type { Scope } from '../scope.ts';

/** What the app publishes. All of it is absent while the app is down. */
export interface State {
  sampling?: Scope['sampling'] & { adc_bits: number };
  display?: DisplaySettings;
  generator?: VectorList | null;
  continuous?: boolean;
  capture?: (Capture & { frame: number; captured_at: string }) | null;
  capture_error?: string | null;
}
