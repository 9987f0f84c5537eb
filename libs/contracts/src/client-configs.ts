export interface Connection {
  mcpUrl: string;
  token: string;
  /** Where the gateway's own CA certificate is on the client's machine, if it has to be trusted. */
  caFile?: string;
}

export interface ClientConfig {
  label: string;
  /** What to do with the text. */
  where: string;
  text(connection: Connection): string;
}

const json = (value: object): string => JSON.stringify(value, null, 2);
const headers = (token: string): object => ({ Authorization: `Bearer ${token}` });

/** The server is called "lab": clients put its name before each tool's, and some allow only 60 characters in all. */
export const CLIENT_CONFIGS = {
  'claude-code': {
    label: 'Claude Code',
    where: 'Run this in a terminal.',
    text: ({ mcpUrl, token }) =>
      `claude mcp add --scope user --transport http lab ${mcpUrl} --header "Authorization: Bearer ${token}"`,
  },
  'claude-desktop': {
    label: 'Claude Desktop',
    where: 'Add this to claude_desktop_config.json (Settings, Developer, Edit Config), and restart it.',
    // Its own connectors call from the cloud, which cannot reach a lab's network.
    text: ({ mcpUrl, token, caFile }) => {
      const args = ['-y', 'mcp-remote', mcpUrl, '--header', 'Authorization:${LAB_AUTH}'];
      if (mcpUrl.startsWith('http:')) args.push('--allow-http');
      return json({
        mcpServers: {
          lab: { command: 'npx', args, env: { LAB_AUTH: `Bearer ${token}`, NODE_EXTRA_CA_CERTS: caFile } },
        },
      });
    },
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
      `[mcp_servers.lab]\nurl = "${mcpUrl}"\nhttp_headers = { Authorization = "Bearer ${token}" }\ntool_timeout_sec = 120`,
  },
  gemini: {
    label: 'Gemini CLI',
    where: 'Add this to ~/.gemini/settings.json.',
    text: ({ mcpUrl, token }) => json({ mcpServers: { lab: { httpUrl: mcpUrl, headers: headers(token) } } }),
  },
  prompt: {
    label: 'Any AI',
    where:
      "Paste this into your AI client. The token then goes to that AI's provider, so prefer a short-lived one.",
    text: ({ mcpUrl, token, caFile }) =>
      [
        'Please add this MCP server to your own configuration under the name "lab", or walk me through doing it.',
        `URL: ${mcpUrl}`,
        'Transport: Streamable HTTP',
        `Header: Authorization: Bearer ${token}`,
        caFile &&
          `Its certificate is signed by the CA in ${caFile}. Trust that file; do not turn TLS checks off.`,
        'Keep the token out of any file that is shared or committed. Then call list_benches and tell me what you see. It controls real hardware, so change nothing yet.',
      ]
        .filter(Boolean)
        .join('\n'),
  },
} satisfies Record<string, ClientConfig>;
