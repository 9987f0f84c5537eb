import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { WorkQueue } from 'benchgate/app';
import { bindTools } from './bindings.ts';
import { Driver } from './driver.ts';

const device = await FrontPanelAPI.deviceManager.openDevice(FrontPanelEnv.targetDeviceSerialNumbers[0]);

const { productName } = await device.getDeviceInfo();
const bitfile = join(import.meta.dirname, 'assets', 'bitfiles', productName, 'APP_KIND.bit');
if (existsSync(bitfile))
  await device.getFPGAConfiguration().loadConfigurationFromMemory(readFileSync(bitfile));
if (!(await device.isFrontPanelEnabled()))
  throw new Error(`The ${productName} runs no FrontPanel design. Put its bitstream at ${bitfile}.`);

const driver = new Driver(await device.getFPGADataPortClassic());
if (FrontPanelAPI.mcp) await bindTools(FrontPanelAPI.mcp, new WorkQueue(), driver);
