name: power-1
labels: { room: demo }
notes: >-
  Simulated instruments. Nothing here is real hardware. The supply feeds a board that draws about 100 mA at 5 V.
  The multimeter and the scope's channel 1 are on the board's 3.3 V rail. The source-measure unit drives 1 kOhm.
devices:
  - name: psu
    profile: keysight_e36103b
    simulate: true
    limits:
      source_voltage: { value: { max: 5.5 } }
      source_current: { value: { max: 1 } }
  - name: dmm
    profile: keysight_34461a
    simulate: true
  - name: smu
    profile: keithley_2400
    simulate: true
  - name: scope
    profile: keysight_dsos054a
    simulate: true
