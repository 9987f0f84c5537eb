instrument:
  manufacturer: Keysight
  model: B2901A
  class: smu
  description: Source-measure unit, 210 V and 3.03 A within 31.8 W
  tested_against: benchgate's simulator only
identity:
  pattern: '(Keysight|Agilent) Technologies,B2901A,'
interfaces: [{ type: ethernet, port: 5025 }, { type: usb }]
settings:
  timeout_ms: 3000
  error_query: ':SYST:ERR?'
  # Otherwise a measurement switches the output on. *RST undoes this.
  init_commands: [':OUTP:ON:AUTO 0']
  cleanup_commands: [':OUTP OFF']
commands:
  source_function:
    type: property
    description: Whether it sources voltage or current. Change it with the output off.
    getter: ':SOUR:FUNC:MODE?'
    setter: ':SOUR:FUNC:MODE {value}'
    params:
      value: { type: enum, options: [voltage, current], map: { voltage: VOLT, current: CURR } }
    returns: { type: string }
  source_voltage:
    type: property
    description: The level while it sources voltage. It takes effect at once if the output is on.
    getter: ':SOUR:VOLT?'
    setter: ':SOUR:VOLT {value}'
    params:
      value: { type: float, unit: V, min: -210, max: 210 }
    returns: { type: float, unit: V }
  source_current:
    type: property
    description: The level while it sources current. For the limit on a voltage source, use current_limit.
    getter: ':SOUR:CURR?'
    setter: ':SOUR:CURR {value}'
    params:
      value: { type: float, unit: A, min: -3.03, max: 3.03 }
    returns: { type: float, unit: A }
  current_limit:
    type: property
    description: The compliance while it sources voltage.
    getter: ':SENS:CURR:PROT?'
    setter: ':SENS:CURR:PROT {value}'
    params:
      value: { type: float, unit: A, min: 1.0e-8, max: 3.03 }
    returns: { type: float, unit: A }
  voltage_limit:
    type: property
    description: The compliance while it sources current.
    getter: ':SENS:VOLT:PROT?'
    setter: ':SENS:VOLT:PROT {value}'
    params:
      value: { type: float, unit: V, min: 0.02, max: 210 }
    returns: { type: float, unit: V }
  output_on:
    type: write
    description: Switch the output on. Set the level and the compliance first.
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
  measure_voltage:
    type: query
    description: Measure the voltage. The output must be on.
    scpi: ':MEAS:VOLT?'
    streamable: true
    returns: { type: float, unit: V }
  measure_current:
    type: query
    description: Measure the current. The output must be on.
    scpi: ':MEAS:CURR?'
    streamable: true
    returns: { type: float, unit: A }
  at_current_limit:
    type: query
    description: Whether the current compliance is holding the output back.
    scpi: ':SENS:CURR:PROT:TRIP?'
    listed: false
    returns: { type: bool }
  at_voltage_limit:
    type: query
    description: Whether the voltage compliance is holding the output back.
    scpi: ':SENS:VOLT:PROT:TRIP?'
    listed: false
    returns: { type: bool }
