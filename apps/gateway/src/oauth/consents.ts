import { Injectable } from '@nestjs/common';
import type { Interaction, InteractionResults } from 'oidc-provider';
import { BenchgateError } from '#contracts/errors';
import { CLI_CLIENT, MCP_SCOPE } from '#contracts/oauth';
import { recordedText } from '#contracts/recorded-text';
import type { Caller } from '../identity/caller.js';
import { Tokens, type TokenRequest } from '../identity/tokens.js';
import { AuthorizationServer } from './authorization-server.js';
import { OAuthStore } from './oauth-store.js';
import { CONSENT_SECONDS, TOKEN_FOR_CLI } from './terms.js';

/** A request for consent, and the cookie of the browser that answers it. */
export interface Asked {
  id: string;
  cookie?: string;
}

export interface ConsentRequest {
  /** By its own account. */
  clientName: string;
  /** Where its description was fetched from, which it cannot make up. */
  clientHost?: string;
  redirectUri: string;
  isCli: boolean;
}

/** A person's answer to a client that asks to act for them. A yes makes a token, which is listed and revoked like any. */
@Injectable()
export class Consents {
  constructor(
    private readonly server: AuthorizationServer,
    private readonly store: OAuthStore,
    private readonly tokens: Tokens,
  ) {}

  async describe(asked: Asked): Promise<ConsentRequest> {
    const { params } = await this.find(asked);
    const clientId = String(params.client_id);
    const client = await (await this.server.provider()).Client.find(clientId);
    return {
      clientName: recordedText(client?.clientName ?? 'A client without a name', 60),
      clientHost: URL.parse(clientId)?.host,
      redirectUri: String(params.redirect_uri),
      isCli: clientId === CLI_CLIENT.id,
    };
  }

  /** Resolves with where the browser goes next. */
  async allow(
    caller: Caller,
    asked: Asked,
    request: TokenRequest,
  ): Promise<{ next: string; tokenId: string }> {
    const interaction = await this.find(asked);
    const clientId = String(interaction.params.client_id);
    const isCli = clientId === CLI_CLIENT.id;
    if (request.admin && !isCli)
      throw new BenchgateError('forbidden', 'An MCP client never gets the admin scope.');
    const { secret, token } = await this.tokens.create(caller, {
      ...request,
      client: isCli ? undefined : clientId,
    });
    if (isCli) await this.store.put(TOKEN_FOR_CLI, token.id, { secret }, CONSENT_SECONDS * 1000);
    await this.store.keepClient(clientId);
    const accountId = caller.user.name;
    const grant = new (await this.server.provider()).Grant({ accountId, clientId });
    grant.jti = token.id;
    grant.addOIDCScope(`openid offline_access ${MCP_SCOPE}`);
    for (const resource of [interaction.params.resource].flat())
      grant.addResourceScope(String(resource), String(interaction.params.scope));
    const result = { login: { accountId }, consent: { grantId: await grant.save() } };
    return { next: await finish(interaction, result), tokenId: token.id };
  }

  async refuse(asked: Asked): Promise<{ next: string }> {
    return {
      next: await finish(await this.find(asked), {
        error: 'access_denied',
        error_description: 'The user refused.',
      }),
    };
  }

  /** Only in the browser that asked, so that nobody can be sent a link to consent to someone else's request. */
  private async find({ id, cookie }: Asked): Promise<Interaction> {
    const interaction = cookie === id ? await (await this.server.provider()).Interaction.find(id) : undefined;
    if (interaction && !interaction.result) return interaction;
    throw new BenchgateError(
      'not_found',
      'This request has expired, was answered, or began in another browser. Start signing in again from your client.',
    );
  }
}

async function finish(interaction: Interaction, result: InteractionResults): Promise<string> {
  interaction.result = result;
  await interaction.persist();
  return interaction.returnTo;
}
