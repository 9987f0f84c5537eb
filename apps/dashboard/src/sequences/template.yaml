name: New sequence
steps:
  - name: Let the board settle
    type: wait
    config:
      duration_ms: 200
  - name: Rail
    type: numeric_limit
    config:
      instrument_id: dmm
      command_name: measure_voltage_dc
      low_limit: 3.2
      high_limit: 3.4
      unit: V
# This runs whatever has happened before.
cleanup:
  - name: Power down
    type: action
    config:
      instrument_id: psu
      command_name: output_off
