name: fpga-1
labels: { room: demo }
notes: Two simulated boards. Nothing here is real hardware. FFTScope's DAC feeds both of its ADC channels.
devices:
  - name: counters
    app: ../apps/counters
    simulate: true
  - name: fftscope
    app: ../apps/fftscope
    simulate: true
