name: fpga-1
labels: { room: demo }
notes: A simulated board. Nothing here is real hardware.
devices:
  - name: counters
    app: ../apps/counters
    simulate: true
