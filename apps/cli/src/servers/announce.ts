interface Ready {
  url: string;
  caFile?: string;
  caFingerprint?: string;
  benchNames: string[];
  tokens: Record<string, string>;
  passwords: Record<string, string>;
}

/** What a server prints once it is ready. */
export function announce(
  { url, caFile, caFingerprint, benchNames, tokens, passwords }: Ready,
  json: boolean,
): void {
  const mcpUrl = `${url}/mcp`;
  if (json) return console.log(JSON.stringify({ url, mcpUrl, tokens, caFile }));

  const { ai = tokens.engineer1, ...shown } = tokens;
  const sections = [
    [
      `benchgate is ready at ${url}`,
      `Dashboard: ${url}/`,
      `MCP: ${mcpUrl}`,
      ...(benchNames.length > 0 ? [`Benches: ${benchNames.join(', ')}`] : []),
    ],
    caFile && [
      "Clients must trust the gateway's own CA:",
      `export NODE_EXTRA_CA_CERTS=${JSON.stringify(caFile)}`,
      `benchgate login ${url} --fingerprint ${String(caFingerprint)}`,
    ],
    ai && [
      'Sign-ins and tokens, shown only now:',
      ...Object.entries(shown).map(
        ([user, token]) => `${user.padEnd(10)} password ${passwords[user] ?? ''}  token ${token}`,
      ),
    ],
    ai && [
      'Connect an AI client (for any other, use the same URL and header):',
      `claude mcp add --transport http lab ${mcpUrl} --header "Authorization: Bearer ${ai}"`,
    ],
    shown.admin && ['Use the command line:', `export BENCHGATE_URL=${url} BENCHGATE_TOKEN=${shown.admin}`],
  ];
  console.log(sections.flatMap((lines) => (lines ? [lines.join('\n  ')] : [])).join('\n\n'));
}
