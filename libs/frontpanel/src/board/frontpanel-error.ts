const SDK_ERRORS = {
  Failed: [-1, 'the SDK gave no reason; check the cable and the power'],
  Timeout: [-2, 'the board did not answer in time; a block pipe may be waiting for the gateware'],
  DoneNotHigh: [-3, 'the FPGA did not start; the bitstream is probably for another FPGA'],
  TransferError: [-4, 'the transfer broke off; check the cable'],
  CommunicationError: [-5, 'the board does not answer; check the cable and the power'],
  InvalidBitstream: [-6, 'the data is not a bitstream'],
  FileError: [-7, 'a file could not be read'],
  DeviceNotOpen: [-8, 'the board is closed or was unplugged'],
  InvalidEndpoint: [-9, 'no endpoint of that kind has this address'],
  InvalidBlockSize: [-10, 'the link to the board does not allow this block size'],
  I2CRestrictedAddress: [-11, 'the I2C address is reserved for the board'],
  I2CBitError: [-12, 'the I2C bus had a bit error'],
  I2CNack: [-13, 'the I2C device did not acknowledge'],
  I2CUnknownStatus: [-14, 'the I2C bus is in an unknown state'],
  UnsupportedFeature: [-15, 'the FPGA holds no FrontPanel design, or the board lacks this feature'],
  FIFOUnderflow: [-16, 'a FIFO ran empty'],
  FIFOOverflow: [-17, 'a FIFO overflowed'],
  DataAlignmentError: [-18, 'the data is not aligned as the link needs'],
  InvalidResetProfile: [-19, 'the reset profile is not valid'],
  InvalidParameter: [-20, 'an argument is out of range'],
  FrontPanelNotEnabled: [-26, 'the FPGA holds no FrontPanel design'],
} as const;

type Reason = keyof typeof SDK_ERRORS;

export function isKnownCode(code: number): boolean {
  return Object.values(SDK_ERRORS).some(([known]) => known === code);
}

/** A failure of the SDK, or one that the SDK would report. `code` is the SDK's. */
export class FrontPanelError extends Error {
  override readonly name = 'FrontPanelError';
  readonly code: number;
  readonly reason: string;

  constructor(operation: string, cause: Reason | number, explanation?: string) {
    const known = Object.entries(SDK_ERRORS).find(([name, [code]]) => cause === name || cause === code);
    const [reason, [code, usual]] = known ?? ['Unknown', [Number(cause), "see the vendor's list of errors"]];
    super(`${operation} failed: ${explanation ?? usual} (FrontPanel error ${code}, ${reason}).`);
    this.code = code;
    this.reason = reason;
  }
}
