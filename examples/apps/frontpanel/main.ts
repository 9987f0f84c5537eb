import { WorkQueue, type ToolContext } from 'benchgate/app';
import { BringUpDriver } from './driver.ts';

const { deviceManager, mcp } = FrontPanelAPI;
const device = await deviceManager.openDevice(FrontPanelEnv.targetDeviceSerialNumbers[0]);
const driver = new BringUpDriver(device, FrontPanelEnv.resuming);
const queue = new WorkQueue();

const handlers: Record<string, (args: never, context: ToolContext) => unknown> = {
  device_info: () => driver.describe(),
  read_sensors: async () => ({ sensors: await device.getDeviceSensors() }),
  read_wire_outs: () => driver.readWireOuts(),
  set_wire_in: driver.setWireIn.bind(driver),
  activate_trigger: driver.activateTrigger.bind(driver),
  read_triggers: () => driver.readTriggers(),
  read_register: driver.readRegister.bind(driver),
  write_register: driver.writeRegister.bind(driver),
  read_pipe: driver.readPipe.bind(driver),
  write_pipe: driver.writePipe.bind(driver),
  load_bitstream: driver.loadBitstream.bind(driver),
};

mcp?.useWorkQueue(queue);
for (const [name, handler] of Object.entries(handlers))
  await mcp?.register(name, (args: never, context) => queue.post(() => handler(args, context)));
await mcp?.ready();
