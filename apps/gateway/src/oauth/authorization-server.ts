import { Injectable } from '@nestjs/common';
import type { Provider } from 'oidc-provider';
import { Addresses } from '../addresses.js';
import { GatewayConfig } from '../config.js';
import { EventBus } from '../events/event-bus.js';
import { Credentials } from '../identity/credentials.js';
import { SigningKeys } from '../identity/signing-keys.js';
import { Mirror } from '../storage/mirror.js';
import { Vault } from '../storage/vault.js';
import { OAuthStore } from './oauth-store.js';

/** Loads the library at its first use, and sets it up afresh for each signing key. */
@Injectable()
export class AuthorizationServer {
  private made?: Promise<Provider>;

  constructor(
    private readonly config: GatewayConfig,
    private readonly addresses: Addresses,
    private readonly signingKeys: SigningKeys,
    private readonly credentials: Credentials,
    private readonly store: OAuthStore,
    private readonly vault: Vault,
    private readonly mirror: Mirror,
    events: EventBus,
  ) {
    events.on('signingKeysChanged', () => (this.made = undefined));
  }

  async provider(): Promise<Provider> {
    const { config, addresses, signingKeys, credentials, store, vault } = this;
    // It asks memory whether a token still works, and another replica may have made that a moment ago.
    await this.mirror.catchUp();
    return (this.made ??= import('./create-provider.js').then(({ createProvider }) =>
      createProvider({ config, addresses, signingKeys, credentials, store, vault }),
    ));
  }
}
