instrument:
  manufacturer: Keysight
  model: DSOS054A
  class: oscilloscope
  description: Infiniium S oscilloscope with four channels, 500 MHz
  tested_against: benchgate's simulator only
identity:
  pattern: 'KEYSIGHT TECHNOLOGIES,[DM]SOS054A,'
interfaces: [{ type: ethernet, port: 5025 }, { type: usb }]
settings:
  timeout_ms: 10000
  error_query: ':SYST:ERR? STR'
  # Replies without their headers, and blocks that state their length.
  init_commands: [':SYST:HEAD OFF', ':WAV:STR OFF']
commands:
  waveform:
    type: query
    description: Fetch the latest record of a channel, in volts against time. It clips at the screen's edges.
    scpi: ':WAV:DATA?'
    params:
      channel: { type: int, min: 1, max: 4, default: 1 }
    returns:
      type: binary
      format: ieee_block
      unit: V
      x_unit: s
      binary:
        dtype: int8
        source_command: ':WAV:SOUR CHAN{channel};:WAV:FORM BYTE'
        preamble_command: ':WAV:PRE?'
        preamble_map: { x_increment: 4, x_start: 5, x_reference: 6, y_scale: 7, y_offset: 8, y_reference: 9 }
  waveform_points:
    type: property
    description: How many samples a record holds.
    getter: ':ACQ:POIN?'
    setter: ':ACQ:POIN {value}'
    params:
      value: { type: int, unit: points, min: 1000, max: 10000000 }
    returns: { type: int, unit: points }
  timebase_scale:
    type: property
    listed: false
    description: Time per division. The screen is ten divisions wide.
    getter: ':TIM:SCAL?'
    setter: ':TIM:SCAL {value}'
    params:
      value: { type: float, unit: s, min: 5.0e-9, max: 20 }
    returns: { type: float, unit: s }
  channel_scale:
    type: property
    listed: false
    description: A channel's volts per division. The screen is eight divisions high.
    getter: ':CHAN{channel}:SCAL?'
    setter: ':CHAN{channel}:SCAL {value}'
    params:
      value: { type: float, unit: V, min: 0.001, max: 10 }
      channel: { type: int, min: 1, max: 4, default: 1 }
    returns: { type: float, unit: V }
  channel_offset:
    type: property
    description: The voltage at the middle of the screen, for a channel.
    getter: ':CHAN{channel}:OFFS?'
    setter: ':CHAN{channel}:OFFS {value}'
    listed: false
    params:
      value: { type: float, unit: V, min: -40, max: 40 }
      channel: { type: int, min: 1, max: 4, default: 1 }
    returns: { type: float, unit: V }
  channel_display:
    type: property
    description: Whether a channel is acquired and shown.
    getter: ':CHAN{channel}:DISP?'
    setter: ':CHAN{channel}:DISP {value}'
    listed: false
    params:
      value: { type: bool }
      channel: { type: int, min: 1, max: 4, default: 1 }
    returns: { type: bool }
  measure_average:
    type: query
    description: Measure a channel's mean voltage across the screen.
    scpi: ':MEAS:VAV? DISP,CHAN{channel}'
    streamable: true
    params:
      channel: { type: int, min: 1, max: 4, default: 1 }
    returns: { type: float, unit: V }
  measure_peak_to_peak:
    type: query
    description: Measure a channel's voltage from lowest to highest, such as ripple.
    scpi: ':MEAS:VPP? CHAN{channel}'
    streamable: true
    params:
      channel: { type: int, min: 1, max: 4, default: 1 }
    returns: { type: float, unit: V }
