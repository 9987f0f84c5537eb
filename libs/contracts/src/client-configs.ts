export interface Connection {
  mcpUrl: string;
  /** Without one, the client signs in through the browser. */
  token?: string;
  /** Where the gateway's own CA certificate is on the client's machine, if it has to be trusted. */
  caFile?: string;
  /** How to run `benchgate stdio` on the client's machine, if it is installed there. */
  bridge?: { command: string; args: string[] };
}

export interface ClientConfig {
  label: string;
  /** What to do with the text. */
  where: string;
  text(connection: Connection): string;
}

const json = (value: object): string => JSON.stringify(value, null, 2);
const lines = (...all: (string | undefined)[]): string => all.filter(Boolean).join('\n');
const headers = (token?: string): object | undefined =>
  token ? { Authorization: `Bearer ${token}` } : undefined;

/** Claude Desktop's own connectors call from the cloud, which cannot reach a lab's network. */
function localBridge({ mcpUrl, token, caFile, bridge }: Connection): object {
  const trust = { NODE_EXTRA_CA_CERTS: caFile };
  if (bridge && token)
    return { ...bridge, env: { BENCHGATE_URL: new URL(mcpUrl).origin, BENCHGATE_TOKEN: token, ...trust } };
  const args = ['-y', 'mcp-remote', mcpUrl];
  if (token) args.push('--header', 'Authorization:${LAB_AUTH}');
  if (mcpUrl.startsWith('http:')) args.push('--allow-http');
  return { command: 'npx', args, env: { LAB_AUTH: token && `Bearer ${token}`, ...trust } };
}

/** The server is called "lab": clients put its name before each tool's, and some allow only 60 characters in all. */
export const CLIENT_CONFIGS = {
  'claude-code': {
    label: 'Claude Code',
    where: 'Run this in a terminal.',
    text: ({ mcpUrl, token }) =>
      `claude mcp add --scope user --transport http lab ${mcpUrl}${token ? ` --header "Authorization: Bearer ${token}"` : ''}`,
  },
  'claude-desktop': {
    label: 'Claude Desktop',
    where: 'Add this to claude_desktop_config.json (Settings, Developer, Edit Config), and restart it.',
    text: (connection) => json({ mcpServers: { lab: localBridge(connection) } }),
  },
  cursor: {
    label: 'Cursor',
    where: 'Add this to ~/.cursor/mcp.json.',
    text: ({ mcpUrl, token }) => json({ mcpServers: { lab: { url: mcpUrl, headers: headers(token) } } }),
  },
  vscode: {
    label: 'VS Code',
    where: 'Run "MCP: Open User Configuration", and add this.',
    text: ({ mcpUrl, token }) =>
      json({ servers: { lab: { type: 'http', url: mcpUrl, headers: headers(token) } } }),
  },
  codex: {
    label: 'Codex',
    where: 'Add this to ~/.codex/config.toml.',
    text: ({ mcpUrl, token }) =>
      lines(
        '[mcp_servers.lab]',
        `url = "${mcpUrl}"`,
        token && `http_headers = { Authorization = "Bearer ${token}" }`,
        'tool_timeout_sec = 120',
      ),
  },
  gemini: {
    label: 'Gemini CLI',
    where: 'Add this to ~/.gemini/settings.json.',
    text: ({ mcpUrl, token }) => json({ mcpServers: { lab: { httpUrl: mcpUrl, headers: headers(token) } } }),
  },
  prompt: {
    label: 'Any AI',
    where:
      "Paste this into your AI client. A token in it goes to that AI's provider, so prefer a short-lived one.",
    text: ({ mcpUrl, token, caFile }) =>
      lines(
        'Please add this MCP server to your own configuration under the name "lab", or walk me through doing it.',
        `URL: ${mcpUrl}`,
        'Transport: Streamable HTTP',
        token
          ? `Header: Authorization: Bearer ${token} (keep it out of any file that is shared or committed)`
          : 'Sign-in: OAuth, in my browser',
        caFile &&
          `Its certificate is signed by the CA in ${caFile}. Trust that file; do not turn TLS checks off.`,
        'Then call list_benches and tell me what you see. It controls real hardware, so change nothing yet.',
      ),
  },
} satisfies Record<string, ClientConfig>;
