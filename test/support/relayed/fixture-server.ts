import { appendFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { McpServer } from '@modelcontextprotocol/server';
import { encode } from 'fast-png';
import { text } from './raw-server.ts';

const png = Buffer.from(encode({ width: 1, height: 1, data: new Uint8Array([255, 0, 0, 255]) }));
const image = { type: 'image', mimeType: 'image/png', data: png.toString('base64') };
const audio = {
  type: 'audio',
  mimeType: 'audio/wav',
  data: Buffer.from('RIFF\x04\0\0\0WAVE').toString('base64'),
};
const resource = {
  type: 'resource',
  resource: { uri: 'test://note', mimeType: 'text/plain', text: 'A note.' },
};

/** Leaves a line in the file that the test named, which outlives this process. */
export function note(line: string): void {
  if (process.env.NOTES) appendFileSync(process.env.NOTES, `${line}\n`);
}

let additions = 0;

/** The tools that the conformance suite asks for by name, and a few that misbehave. It serves either era. */
export function fixtureServer(): McpServer {
  const server = new McpServer({ name: 'fixtures', version: '1' }, { capabilities: { logging: {} } });
  const add = (name: string, run: (request: any) => any): unknown =>
    server.registerTool(name, { description: `The fixture ${name}.` }, (context: any) => run(context.mcpReq));
  const thrice = async (step: (n: number) => Promise<unknown>) => {
    for (const n of [0, 1, 2]) await step(n).then(() => sleep(50));
    return text('Done.');
  };
  const logThrice = (request: any) => thrice((n) => request.log('info', `Step ${n}`));

  add('test_simple_text', () => text('Some text.'));
  add('test_image_content', () => ({ content: [image] }));
  add('test_audio_content', () => ({ content: [audio] }));
  add('test_embedded_resource', () => ({ content: [resource] }));
  add('test_multiple_content_types', () => ({
    content: [...text('Three blocks:').content, image, resource],
  }));
  add('test_error_handling', () => ({ ...text('It always fails.'), isError: true }));
  add('test_tool_with_logging', logThrice);
  add('test_logging_tool', logThrice);
  add('test_streaming_elicitation', () => text('Nothing to ask.'));
  add('test_tool_with_progress', ({ notify, _meta: { progressToken } }) =>
    thrice((n) =>
      notify({ method: 'notifications/progress', params: { progressToken, progress: 50 * n, total: 100 } }),
    ),
  );
  add('test_trigger_tool_change', () => {
    add(`added_${++additions}`, () => text('New.'));
    return text('Added.');
  });

  add('whoami', () => text(JSON.stringify({ pid: process.pid, cwd: process.cwd(), env: process.env })));
  add('crash', () => {
    note('crash');
    process.exit(3);
  });
  add('wait', async ({ signal }) => {
    note('waiting');
    await sleep(60_000, undefined, { signal }).catch(() => note('cancelled'));
    return text('Waited.');
  });
  return server;
}
