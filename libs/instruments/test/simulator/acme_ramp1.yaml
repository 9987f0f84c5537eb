instrument:
  { manufacturer: Acme, model: RAMP1, class: power_supply, description: A supply that ramps by itself }
identity: { pattern: 'Acme,RAMP1,' }
settings: { error_query: ':SYST:ERR?' }
commands:
  source_voltage:
    type: property
    description: The voltage, which only a sweep can change.
    getter: ':VOLT?'
    setter: ':RAMP:TARG {value};STAT ON'
    requires_sweep: true
    params:
      value: { type: float, unit: V, min: -10, max: 10 }
    returns: { type: float, unit: V }
    sweep:
      command: ':RAMP:RATE {sweep_rate};TARG {value};STAT ON'
      check_command: ':RAMP:STAT?'
      check_idle_match: IDLE
      stop_command: ':RAMP:STAT OFF'
      poll_interval_ms: 50
  output_on: { type: write, description: Switch the output on., scpi: ':OUTP ON', is_dangerous: true }
  output_off: { type: write, description: Switch the output off., scpi: ':OUTP OFF' }
