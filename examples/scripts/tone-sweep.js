// Steps a tone across FFTScope's band, records each level, and fails if one is off.
const { levelDbfs = -6, toleranceDb = 0.5 } = mcp.args;
const scope = mcp.devices.fftscope;
const bins = [16, 32, 64, 128, 256, 384];

let worstDb = 0;
try {
  await scope.waveform_reset();
  for (const [done, bin] of bins.entries()) {
    await scope.waveform_set_vector({ vector_id: 0, bin, amplitude_dbfs: levelDbfs, enabled: true });
    await scope.digitizer_capture_once();
    const measured = (await scope.spectrum_read_latest()).channel1[bin];
    mcp.record({ bin, dbfs: measured });
    mcp.progress(done + 1, bins.length);
    worstDb = Math.max(worstDb, Math.abs(measured - levelDbfs));
  }
} finally {
  await scope.waveform_reset();
}

if (!(worstDb <= toleranceDb)) throw new Error(`A level is ${worstDb.toFixed(2)} dB off.`);
return { points: bins.length, worstDb };
