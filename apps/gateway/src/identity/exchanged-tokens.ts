import { randomUUID } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import { z } from 'zod';
import { Addresses } from '../addresses.js';
import type { Caller } from './caller.js';
import { assertNoStronger } from './scope.js';
import { SigningKeys } from './signing-keys.js';

const TYPE = 'at+jwt';

const claimsSchema = z.object({
  token_id: z.string(),
  /** Absent from an OAuth client's, which has all that its token has. */
  tools: z.array(z.string()).optional(),
  benches: z.array(z.string()).optional(),
  exp: z.number(),
});

/** JWTs for /mcp that a token buys. They last minutes, cover only the tools named, and die with that token. */
@Injectable()
export class ExchangedTokens {
  constructor(
    private readonly signingKeys: SigningKeys,
    private readonly addresses: Addresses,
  ) {}

  async issue(
    caller: Caller,
    wanted: { tools: string[]; benches?: string[]; minutes: number },
  ): Promise<{ token: string; expiresAt: Date }> {
    const { user, credential } = caller;
    const { tools, benches = credential.benches, minutes } = wanted;
    const expiresAt = new Date(Math.min(Date.now() + minutes * 60_000, credential.expiresAt.getTime()));
    assertNoStronger({ ...credential, tools, benches, expiresAt }, credential);
    const claims = {
      iss: this.addresses.url,
      sub: user.name,
      jti: randomUUID(),
      token_id: credential.id,
      tools,
      benches,
    };
    return {
      token: await this.signingKeys.sign(TYPE, this.addresses.mcpUrl, expiresAt.getTime(), claims),
      expiresAt,
    };
  }

  async verify(jwt: string): Promise<z.output<typeof claimsSchema>> {
    return claimsSchema.parse(
      await this.signingKeys.verify(jwt, TYPE, {
        issuer: this.addresses.url,
        audience: this.addresses.mcpUrl,
      }),
    );
  }
}
