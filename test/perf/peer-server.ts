import { Server } from '@modelcontextprotocol/server';
import { StdioServerTransport } from '@modelcontextprotocol/server/stdio';

// What mcp-proxy fronts: a counter in memory, behind the SDK's lightest server.
let count = 0;
const server = new Server({ name: 'counter', version: '1' }, { capabilities: { tools: {} } });
server.setRequestHandler('tools/list', () => ({
  tools: ['counter2_read', 'counter2_step'].map((name) => ({
    name,
    inputSchema: { type: 'object' },
  })),
}));
server.setRequestHandler('tools/call', ({ params }) => {
  if (params.name.endsWith('step')) count = (count + 1) % 256;
  return { content: [{ type: 'text', text: String(count) }] };
});
await server.connect(new StdioServerTransport());
