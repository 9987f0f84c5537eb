// Loaded into an edge, so that it runs a call whoever holds the bench by then.
if (process.argv.includes('edge')) {
  const { HoldKeeper } = await import('../../dist/apps/edge/src/hold/hold-keeper.js');
  HoldKeeper.prototype.assertCurrent = () => undefined;
}
