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
  set_wire_in: (args) => driver.setWireIn(args),
  activate_trigger: (args) => driver.activateTrigger(args),
  read_triggers: () => driver.readTriggers(),
  read_register: (args) => driver.readRegister(args),
  write_register: (args) => driver.writeRegister(args),
  read_pipe: (args, context) => driver.readPipe(args, context),
  write_pipe: (args, context) => driver.writePipe(args, context),
  load_bitstream: (args, context) => driver.loadBitstream(args, context),
};

mcp?.useWorkQueue(queue);
for (const [name, handler] of Object.entries(handlers))
  await mcp?.register(name, (args: never, context) => queue.post(() => handler(args, context)));
await mcp?.ready();
