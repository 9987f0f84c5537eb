import { isJsonObject } from '#contracts/json';

/** What a client calls itself. It is shown in the history and trusted for nothing. */
export function clientName(clientInfo: unknown): string | undefined {
  if (!isJsonObject(clientInfo) || typeof clientInfo.name !== 'string') return undefined;
  const { name, version } = clientInfo;
  return (typeof version === 'string' ? `${name}/${version}` : name).slice(0, 100);
}
