import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { WorkQueue } from 'benchgate/app';
import { bindTools } from './bindings.ts';
import { CountersDriver } from './driver.ts';
import { watchCounters } from './watch.ts';

const device = await FrontPanelAPI.deviceManager.openDevice(FrontPanelEnv.targetDeviceSerialNumbers[0]);

const { productName } = await device.getDeviceInfo();
const bitfile = join(import.meta.dirname, 'assets', 'bitfiles', productName, 'counters.bit');
if (existsSync(bitfile))
  await device.getFPGAConfiguration().loadConfigurationFromMemory(readFileSync(bitfile));
if (!(await device.isFrontPanelEnabled())) {
  throw new Error(
    `The ${productName} runs no FrontPanel design. Put the Counters bitstream for it, which comes with ` +
      `Opal Kelly's SDK samples, at ${bitfile}, or configure the board first.`,
  );
}

const driver = new CountersDriver(await device.getFPGADataPortClassic());
await driver.adoptBoardState();
const queue = new WorkQueue();
const onChange = watchCounters(driver, queue, FrontPanelAPI.state);
if (FrontPanelAPI.mcp) await bindTools(FrontPanelAPI.mcp, queue, driver, onChange);
