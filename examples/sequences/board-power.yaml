name: Board power
description: For the demo's bench power-1. It checks the idle current, and the rail across the range of the input.
steps:
  - name: Limit the current
    type: action
    config: { instrument_id: psu, command_name: source_current, parameters: { value: 500 mA } }
  - name: Nominal input
    type: action
    config: { instrument_id: psu, command_name: source_voltage, parameters: { value: 5 } }
  - name: Power up
    type: action
    config: { instrument_id: psu, command_name: output_on }
  - name: Let the board start
    type: wait
    config: { duration_ms: 200 }
  - name: Idle current
    type: numeric_limit
    config:
      {
        instrument_id: psu,
        command_name: measure_current,
        low_limit: 50,
        high_limit: 150,
        unit: mA,
        on_fail: stop,
      }
  - type: repeat
    config:
      variable: volts
      values: [4.5, 4.75, 5, 5.25, 5.5]
      steps:
        - name: Input at {volts} V
          type: action
          config: { instrument_id: psu, command_name: source_voltage, parameters: { value: '{volts}' } }
        - name: Settle
          type: wait
          config: { duration_ms: 100 }
        - name: Rail at {volts} V
          type: numeric_limit
          config:
            { instrument_id: dmm, command_name: measure_voltage_dc, nominal: 3.3, tolerance: 3%, unit: V }
cleanup:
  - name: Power down
    type: action
    config: { instrument_id: psu, command_name: output_off }
