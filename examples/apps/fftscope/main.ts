import { readFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { WorkQueue } from 'benchgate/app';
import { bindTools } from './bindings.ts';
import { assertRightPods, readBoardSetup } from './board-setup.ts';
import { assembleScope } from './scope.ts';

const device = await FrontPanelAPI.deviceManager.openDevice(FrontPanelEnv.targetDeviceSerialNumbers[0]);
const info = await device.getDeviceInfo();
const setup = readBoardSetup(resolve(import.meta.dirname, 'boards.json'), info);

if (setup.bitfile) {
  await assertRightPods(await device.getDeviceSettings(), setup);
  const bitstream = readFileSync(resolve(import.meta.dirname, setup.bitfile));
  await device.getFPGAConfiguration().loadConfigurationFromMemory(bitstream);
}
if (!(await device.isFrontPanelEnabled())) {
  throw new Error(
    `The ${info.productName} runs no FrontPanel design. Check its pods and name the FFTScope bitstream for ` +
      'them as "bitfile" in boards.json, or configure the board first.',
  );
}

const scope = assembleScope({
  port: await device.getFPGADataPortClassic(),
  queue: new WorkQueue(),
  liveState: FrontPanelAPI.state,
  resuming: FrontPanelEnv.resuming,
  setup,
});
if (FrontPanelAPI.mcp) await bindTools(FrontPanelAPI.mcp, scope);
