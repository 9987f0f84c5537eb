instrument:
  manufacturer: Keysight
  model: E36103B
  class: power_supply
  description: DC supply with one output, 20 V and 2 A
  tested_against: benchgate's simulator only
identity:
  pattern: 'Keysight Technologies,E36103[AB],'
interfaces: [{ type: ethernet, port: 5025 }, { type: usb }]
settings:
  timeout_ms: 3000
  error_query: ':SYST:ERR?'
  cleanup_commands: [':OUTP OFF']
commands:
  source_voltage:
    type: property
    description: The voltage setting. It takes effect at once if the output is on.
    getter: ':VOLT?'
    setter: ':VOLT {value}'
    params:
      value: { type: float, unit: V, min: 0, max: 20.6 }
    returns: { type: float, unit: V }
  source_current:
    type: property
    description: The current limit. At the limit, the voltage falls.
    getter: ':CURR?'
    setter: ':CURR {value}'
    params:
      value: { type: float, unit: A, min: 0, max: 2.06 }
    returns: { type: float, unit: A }
  output_on:
    type: write
    description: Switch the output on. Set the voltage and the current limit first.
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
    description: Measure the voltage at the output.
    scpi: ':MEAS:VOLT?'
    streamable: true
    returns: { type: float, unit: V }
  measure_current:
    type: query
    description: Measure the current that the load draws.
    scpi: ':MEAS:CURR?'
    streamable: true
    returns: { type: float, unit: A }
  apply:
    type: write
    description: Set the voltage and the current limit together.
    scpi: ':APPL {voltage},{current}'
    listed: false
    params:
      voltage: { type: float, unit: V, min: 0, max: 20.6 }
      current: { type: float, unit: A, min: 0, max: 2.06 }
  overvoltage_level:
    type: property
    description: The voltage above which the output trips, while overvoltage_protection is on.
    getter: ':VOLT:PROT?'
    setter: ':VOLT:PROT {value}'
    listed: false
    params:
      value: { type: float, unit: V, min: 1, max: 20.6 }
    returns: { type: float, unit: V }
  overvoltage_protection:
    type: property
    description: Whether the output trips above overvoltage_level.
    getter: ':VOLT:PROT:STAT?'
    setter: ':VOLT:PROT:STAT {value}'
    listed: false
    params:
      value: { type: bool }
    returns: { type: bool }
  overcurrent_protection:
    type: property
    description: Whether the output trips at the current limit.
    getter: ':CURR:PROT:STAT?'
    setter: ':CURR:PROT:STAT {value}'
    listed: false
    params:
      value: { type: bool }
    returns: { type: bool }
  overvoltage_tripped:
    type: query
    description: Whether too high a voltage has tripped the output.
    scpi: ':VOLT:PROT:TRIP?'
    listed: false
    returns: { type: bool }
  overcurrent_tripped:
    type: query
    description: Whether too high a current has tripped the output.
    scpi: ':CURR:PROT:TRIP?'
    listed: false
    returns: { type: bool }
  clear_protection:
    type: write
    description: Clear a trip. The output may come back on, so remove the cause first.
    scpi: ':OUTP:PROT:CLE'
    is_dangerous: true
    listed: false
  save_state:
    type: write
    description: Store the settings in a slot, replacing what it held.
    scpi: '*SAV {slot}'
    listed: false
    params:
      slot: { type: int, min: 0, max: 9 }
  recall_state:
    type: write
    description: Bring back stored settings. This can change the voltage and switch the output on.
    scpi: '*RCL {slot}'
    is_dangerous: true
    listed: false
    params:
      slot: { type: int, min: 0, max: 9 }
sequences:
  power_up:
    description: Set the current limit and the voltage, switch the output on and measure the current.
    parameters:
      voltage: { type: float, unit: V, min: 0, max: 20.6 }
      current: { type: float, unit: A, min: 0, max: 2.06 }
    steps:
      - { command: source_current, args: { value: '{current}' } }
      - { command: source_voltage, args: { value: '{voltage}' } }
      - { command: output_on }
      - { command: measure_current, capture: drawn }
    returns: drawn
