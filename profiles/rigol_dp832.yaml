instrument:
  manufacturer: Rigol
  model: DP832
  class: power_supply
  description: DC supply with three outputs, 30 V, 30 V and 5 V at 3 A each
  tested_against: benchgate's simulator only
identity:
  pattern: 'RIGOL TECHNOLOGIES,DP832A?,'
interfaces: [{ type: ethernet, port: 5555 }, { type: usb }]
settings:
  timeout_ms: 3000
  error_query: ':SYST:ERR?'
  cleanup_commands: [':OUTP CH1,OFF', ':OUTP CH2,OFF', ':OUTP CH3,OFF']
commands:
  source_voltage:
    type: property
    description: A channel's voltage setting. Channel 3 goes up to 5.3 V only.
    getter: ':SOUR{channel}:VOLT?'
    setter: ':SOUR{channel}:VOLT {value}'
    params:
      value: { type: float, unit: V, min: 0, max: 32 }
      channel: { type: int, min: 1, max: 3, default: 1 }
    returns: { type: float, unit: V }
  source_current:
    type: property
    description: A channel's current limit. At the limit, the voltage falls.
    getter: ':SOUR{channel}:CURR?'
    setter: ':SOUR{channel}:CURR {value}'
    params:
      value: { type: float, unit: A, min: 0, max: 3.2 }
      channel: { type: int, min: 1, max: 3, default: 1 }
    returns: { type: float, unit: A }
  output_on:
    type: write
    description: Switch channel 1 on. Set the voltage and the current limit first.
    scpi: ':OUTP CH1,ON'
    is_dangerous: true
  output_off:
    type: write
    description: Switch all three channels off.
    scpi: ':OUTP CH1,OFF;:OUTP CH2,OFF;:OUTP CH3,OFF'
  channel_on:
    type: write
    description: Switch one channel on.
    scpi: ':OUTP CH{channel},ON'
    is_dangerous: true
    params:
      channel: { type: int, min: 1, max: 3, default: 1 }
  channel_off:
    type: write
    description: Switch one channel off.
    scpi: ':OUTP CH{channel},OFF'
    params:
      channel: { type: int, min: 1, max: 3, default: 1 }
  output_state:
    type: property
    description: Whether a channel is on.
    getter: ':OUTP? CH{channel}'
    params:
      channel: { type: int, min: 1, max: 3, default: 1 }
    returns: { type: bool }
  measure_voltage:
    type: query
    description: Measure the voltage at a channel's output.
    scpi: ':MEAS:VOLT? CH{channel}'
    streamable: true
    params:
      channel: { type: int, min: 1, max: 3, default: 1 }
    returns: { type: float, unit: V }
  measure_current:
    type: query
    description: Measure the current that a channel's load draws.
    scpi: ':MEAS:CURR? CH{channel}'
    streamable: true
    params:
      channel: { type: int, min: 1, max: 3, default: 1 }
    returns: { type: float, unit: A }
  regulation_mode:
    type: query
    description: CV while a channel holds its voltage, and CC while it is at its current limit.
    scpi: ':OUTP:MODE? CH{channel}'
    listed: false
    params:
      channel: { type: int, min: 1, max: 3, default: 1 }
    returns: { type: string }
