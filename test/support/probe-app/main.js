import { setTimeout as sleep } from 'node:timers/promises';

const { deviceManager, mcp } = FrontPanelAPI;
const device = await deviceManager.openDevice(FrontPanelEnv.targetDeviceSerialNumbers[0]);
const port = await device.getFPGADataPortClassic();

async function mark({ n, ms }) {
  await port.writeRegister(0, n);
  if (ms) await sleep(ms);
  return n;
}

const tools = {
  mark,
  erase: mark,
  soak: mark,
  echo: (args) => (args.ms ? sleep(args.ms, args) : args),
  voltage: ({ value }) => ({ value }),
  hang: () => new Promise(() => undefined),
  retire_all: () => Promise.all(Object.keys(tools).map((name) => mcp.unregister(name))).then(() => null),
  retire_echo: () => mcp.unregister('echo'),
  async count({ to }, { progress, signal }) {
    for (let done = 1; done <= to; done++) {
      progress({ progress: done, total: to });
      await sleep(30, undefined, { signal });
    }
    return to;
  },
};
for (const [name, handler] of Object.entries(tools)) await mcp.register(name, handler);
await mcp.ready();
