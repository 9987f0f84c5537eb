instrument:
  manufacturer: Rigol
  model: DG1022Z
  class: function_generator
  description: Waveform generator with two outputs, 25 MHz
  tested_against: benchgate's simulator only
identity:
  pattern: 'Rigol Technologies,DG1022Z,'
interfaces: [{ type: ethernet, port: 5555 }, { type: usb }]
settings:
  timeout_ms: 3000
  error_query: ':SYST:ERR?'
  cleanup_commands: [':OUTP1 OFF', ':OUTP2 OFF']
commands:
  shape:
    type: property
    description: The signal's shape.
    getter: ':SOUR{channel}:FUNC?'
    setter: ':SOUR{channel}:FUNC {value}'
    params:
      value:
        {
          type: enum,
          options: [sine, square, ramp, pulse, noise, dc],
          map: { sine: SIN, square: SQU, ramp: RAMP, pulse: PULS, noise: NOIS, dc: DC },
        }
      channel: { type: int, min: 1, max: 2, default: 1 }
    returns: { type: string }
  frequency:
    type: property
    description: The signal's frequency. Shapes other than a sine may stop lower.
    getter: ':SOUR{channel}:FREQ?'
    setter: ':SOUR{channel}:FREQ {value}'
    params:
      value: { type: float, unit: Hz, min: 1.0e-6, max: 25000000 }
      channel: { type: int, min: 1, max: 2, default: 1 }
    returns: { type: float, unit: Hz }
  amplitude:
    type: property
    description: Peak to peak, into the load that the output is set for. Into 50 ohms, 10 V is the most.
    getter: ':SOUR{channel}:VOLT?'
    setter: ':SOUR{channel}:VOLT {value}'
    params:
      value: { type: float, unit: V, min: 0.002, max: 20 }
      channel: { type: int, min: 1, max: 2, default: 1 }
    returns: { type: float, unit: V }
  offset:
    type: property
    description: The DC level. Into 50 ohms, it and the peaks stay within 5 V.
    getter: ':SOUR{channel}:VOLT:OFFS?'
    setter: ':SOUR{channel}:VOLT:OFFS {value}'
    params:
      value: { type: float, unit: V, min: -10, max: 10 }
      channel: { type: int, min: 1, max: 2, default: 1 }
    returns: { type: float, unit: V }
  output_on:
    type: write
    description: Switch a channel on. Set the amplitude and the offset first.
    scpi: ':OUTP{channel} ON'
    is_dangerous: true
    params:
      channel: { type: int, min: 1, max: 2, default: 1 }
  output_off:
    type: write
    description: Switch both channels off.
    scpi: ':OUTP1 OFF;:OUTP2 OFF'
  channel_off:
    type: write
    description: Switch one channel off.
    scpi: ':OUTP{channel} OFF'
    params:
      channel: { type: int, min: 1, max: 2, default: 1 }
  output_state:
    type: property
    description: Whether a channel is on.
    getter: ':OUTP{channel}?'
    params:
      channel: { type: int, min: 1, max: 2, default: 1 }
    returns: { type: bool }
