instrument:
  manufacturer: Keysight
  model: 33511B
  class: function_generator
  description: Waveform generator with one output, 20 MHz
  tested_against: benchgate's simulator only
identity:
  pattern: '(Keysight|Agilent) Technologies,33511B,'
interfaces: [{ type: ethernet, port: 5025 }, { type: usb }]
settings:
  timeout_ms: 3000
  error_query: ':SYST:ERR?'
  cleanup_commands: [':OUTP OFF']
commands:
  shape:
    type: property
    description: The signal's shape.
    getter: ':FUNC?'
    setter: ':FUNC {value}'
    params:
      value:
        {
          type: enum,
          options: [sine, square, ramp, pulse, noise, dc],
          map: { sine: SIN, square: SQU, ramp: RAMP, pulse: PULS, noise: NOIS, dc: DC },
        }
    returns: { type: string }
  frequency:
    type: property
    description: The signal's frequency. Shapes other than a sine may stop lower.
    getter: ':FREQ?'
    setter: ':FREQ {value}'
    params:
      value: { type: float, unit: Hz, min: 1.0e-6, max: 20000000 }
    returns: { type: float, unit: Hz }
  amplitude:
    type: property
    description: Peak to peak, into the load that the output is set for. Into 50 ohms, 10 V is the most.
    getter: ':VOLT?'
    setter: ':VOLT {value}'
    params:
      value: { type: float, unit: V, min: 0.002, max: 20 }
    returns: { type: float, unit: V }
  offset:
    type: property
    description: The DC level. Into 50 ohms, it and the peaks stay within 5 V.
    getter: ':VOLT:OFFS?'
    setter: ':VOLT:OFFS {value}'
    params:
      value: { type: float, unit: V, min: -10, max: 10 }
    returns: { type: float, unit: V }
  output_on:
    type: write
    description: Switch the output on. Set the amplitude and the offset first.
    scpi: ':OUTP ON'
    is_dangerous: true
  output_off:
    type: write
    description: Switch the output off.
    scpi: ':OUTP OFF'
  output_state:
    type: property
    description: Whether the output is on.
    getter: ':OUTP?'
    returns: { type: bool }
