instrument:
  manufacturer: Siglent
  model: SDM3055
  class: dmm
  description: Multimeter with 5.5 digits
  tested_against: benchgate's simulator only
identity:
  pattern: 'Siglent Technologies,SDM3055,'
interfaces: [{ type: ethernet, port: 5025 }, { type: usb }]
settings:
  timeout_ms: 5000
commands:
  measure_voltage_dc:
    type: query
    description: Measure DC voltage, choosing the range automatically.
    scpi: ':MEAS:VOLT:DC?'
    streamable: true
    returns: { type: float, unit: V }
  measure_voltage_ac:
    type: query
    description: Measure AC voltage as RMS, such as the ripple on a rail.
    scpi: ':MEAS:VOLT:AC?'
    streamable: true
    returns: { type: float, unit: V }
  measure_current_dc:
    type: query
    description: Measure DC current. The leads must be in the current terminals.
    scpi: ':MEAS:CURR:DC?'
    streamable: true
    returns: { type: float, unit: A }
  measure_resistance:
    type: query
    description: Measure resistance with two wires. The circuit must be unpowered.
    scpi: ':MEAS:RES?'
    streamable: true
    returns: { type: float, unit: ohm }
  configure_voltage_dc:
    type: write
    description: Choose DC voltage on the fixed range that holds this value, for read.
    scpi: ':CONF:VOLT:DC {range}'
    listed: false
    params:
      range: { type: float, unit: V, min: 0.1, max: 1000 }
  integration_time:
    type: property
    description: How long read averages a DC voltage, in mains cycles. A measure command resets it.
    getter: ':VOLT:DC:NPLC?'
    setter: ':VOLT:DC:NPLC {value}'
    listed: false
    params:
      value: { type: float, unit: PLC, min: 0.3, max: 10 }
    returns: { type: float, unit: PLC }
  read:
    type: query
    description: Take a reading with the present function and range.
    scpi: ':READ?'
    streamable: true
    listed: false
    returns: { type: float }
