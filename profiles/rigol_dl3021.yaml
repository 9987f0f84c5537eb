instrument:
  manufacturer: Rigol
  model: DL3021
  class: electronic_load
  description: DC load, 150 V and 40 A within 200 W
  tested_against: benchgate's simulator only
identity:
  pattern: 'RIGOL TECHNOLOGIES,DL3021A?,'
interfaces: [{ type: ethernet, port: 5555 }, { type: usb }]
settings:
  timeout_ms: 3000
  error_query: ':SYST:ERR?'
  cleanup_commands: [':SOUR:INP:STAT OFF']
commands:
  mode:
    type: property
    description: Whether it draws a constant current or acts as a resistor. Change it with the input off.
    getter: ':SOUR:FUNC?'
    setter: ':SOUR:FUNC {value}'
    params:
      value: { type: enum, options: [current, resistance], map: { current: CURR, resistance: RES } }
    returns: { type: string }
  load_current:
    type: property
    description: What it draws in current mode. The range chosen on the panel must hold it.
    getter: ':SOUR:CURR:LEV:IMM?'
    setter: ':SOUR:CURR:LEV:IMM {value}'
    params:
      value: { type: float, unit: A, min: 0, max: 40 }
    returns: { type: float, unit: A }
  load_resistance:
    type: property
    description: Its resistance in resistance mode. The range chosen on the panel must hold it.
    getter: ':SOUR:RES:LEV:IMM?'
    setter: ':SOUR:RES:LEV:IMM {value}'
    params:
      value: { type: float, unit: ohm, min: 0.08, max: 15000 }
    returns: { type: float, unit: ohm }
  input_on:
    type: write
    description: Start drawing current. Set the mode and its level first.
    scpi: ':SOUR:INP:STAT ON'
    is_dangerous: true
  input_off:
    type: write
    description: Stop drawing current.
    scpi: ':SOUR:INP:STAT OFF'
  input_state:
    type: property
    description: Whether the input is on.
    getter: ':SOUR:INP:STAT?'
    returns: { type: bool }
  measure_voltage:
    type: query
    description: Measure the voltage at the input.
    scpi: ':MEAS:VOLT?'
    streamable: true
    returns: { type: float, unit: V }
  measure_current:
    type: query
    description: Measure the current drawn.
    scpi: ':MEAS:CURR?'
    streamable: true
    returns: { type: float, unit: A }
  measure_power:
    type: query
    description: Measure the power drawn.
    scpi: ':MEAS:POW?'
    streamable: true
    returns: { type: float, unit: W }
