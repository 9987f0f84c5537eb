import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Scratch } from './scratch.ts';

const anything = { type: 'object' };

/** Writes an app whose tools run the code that they are sent. `start` runs before it is ready. */
export function writeCodeApp(scratch: Scratch, { start = '', manifest = {}, tools = [] } = {}): string {
  const folder = scratch.folder();
  const declared = [
    {
      name: 'run',
      inputSchema: { ...anything, properties: { file: { type: 'string', 'x-artifact': true } } },
    },
    { name: 'peek', inputSchema: anything, annotations: { readOnlyHint: true } },
    { name: 'brief', inputSchema: anything, timeoutMs: 500 },
    ...tools,
  ];
  const files = {
    'frontpanel-app.json': JSON.stringify({
      name: 'Code',
      permissions: { mcp: { bindings: true } },
      ...manifest,
    }),
    'mcp.json': JSON.stringify({ tools: declared }),
    'main.js': `
      import { setTimeout as sleep } from 'node:timers/promises';
      const { mcp, deviceManager, state } = FrontPanelAPI;
      const device = await deviceManager.openDevice(FrontPanelEnv.targetDeviceSerialNumbers[0]);
      const port = await device.getFPGADataPortClassic();
      const load = (bytes) => device.getFPGAConfiguration().loadConfigurationFromMemory(new Uint8Array(bytes));
      ${start}
      for (const name of ${JSON.stringify(declared.map(({ name }) => name))})
        await mcp.register(name, (args, { saveArtifact, readArtifact }) => eval('(async () => {' + args.code + '})()'));
      await mcp.ready();`,
  };
  for (const [name, text] of Object.entries(files)) writeFileSync(join(folder, name), text);
  return folder;
}
