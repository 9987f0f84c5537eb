export const BOARD_FAULTS = ['none', 'low_rail', 'short'] as const;
export type BoardFault = (typeof BOARD_FAULTS)[number];

/** What a supply is set to. Its output is off at zero volts. */
export interface Feed {
  volts: number;
  limitAmps: number;
}

export interface OperatingPoint {
  volts: number;
  amps: number;
  /** The supply is in constant current. */
  limited: boolean;
}

const CIRCUITS: Record<BoardFault, { inputOhms: number; railVolts: number }> = {
  none: { inputOhms: 50, railVolts: 3.3 },
  low_rail: { inputOhms: 50, railVolts: 2.9 },
  short: { inputOhms: 0.1, railVolts: 0 },
};
const DROPOUT_VOLTS = 0.3;

/** The board under test: 100 mA at 5 V, and a 3.3 V regulator. It settles at once. */
export class SimulatedBoard {
  fault: BoardFault = 'none';
  private readonly supplies: (() => Feed)[] = [];

  /** With several supplies, the highest voltage feeds the regulator. */
  connect(supply: () => Feed): void {
    this.supplies.push(supply);
  }

  drawFrom({ volts, limitAmps }: Feed): OperatingPoint {
    const { inputOhms } = CIRCUITS[this.fault];
    const limited = volts / inputOhms > limitAmps;
    return limited
      ? { volts: limitAmps * inputOhms, amps: limitAmps, limited }
      : { volts, amps: volts / inputOhms, limited };
  }

  get railVolts(): number {
    const headroom = this.supplies.map((supply) => this.drawFrom(supply()).volts - DROPOUT_VOLTS);
    return Math.min(CIRCUITS[this.fault].railVolts, Math.max(0, ...headroom));
  }
}
