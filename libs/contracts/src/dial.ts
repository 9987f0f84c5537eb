import { credentials, type ChannelCredentials, type ClientOptions } from '@grpc/grpc-js';
import { CHANNEL_OPTIONS, LINK_SERVER_NAME } from './link.js';

/** A connection of its own to the gateway, which trusts the pinned CA alone. */
export function dial<Client>(
  { address, ca }: { address: string; ca: string },
  Service: new (address: string, credentials: ChannelCredentials, options: ClientOptions) => Client,
): Client {
  return new Service(address, credentials.createSsl(Buffer.from(ca)), {
    ...CHANNEL_OPTIONS,
    'grpc.ssl_target_name_override': LINK_SERVER_NAME,
    // A shared connection would outlive the link that found it dead.
    'grpc.use_local_subchannel_pool': 1,
    'grpc.service_config_disable_resolution': 1,
    'grpc.enable_retries': 0,
  });
}
