export const MCP_SCOPE = 'mcp';
export const RESOURCE_METADATA_PATH = '/.well-known/oauth-protected-resource';

/** The OAuth client that `benchgate login` is. It gets an ordinary token, since its commands run side by side. */
export const CLI_CLIENT = { id: 'benchgate-cli', redirectPath: '/callback' } as const;
