import { createHmac, randomUUID } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import { LRUCache } from 'lru-cache';
import { HttpRefusal } from '../http/http-refusal.js';
import type { Caller } from '../identity/caller.js';
import { isSameSecret } from '../same-secret.js';
import { Vault } from '../storage/vault.js';

export interface Session {
  id: string;
  userId: string;
  client?: string;
  openedAt: number;
}

/** Session ids for the 2025 revisions. They are signed and self-contained, so they outlive a restart. */
@Injectable()
export class Sessions {
  private readonly key: Buffer;
  private readonly verified = new LRUCache<string, Session>({ max: 10_000 });

  constructor(vault: Vault) {
    this.key = vault.derivedKey('mcp session');
  }

  open({ user }: Caller, client?: string): string {
    const session: Session = { id: randomUUID(), userId: user.id, client, openedAt: Date.now() };
    return this.signed(Buffer.from(JSON.stringify(session)).toString('base64url'));
  }

  /** An id is no credential: it works only for the user who opened it. */
  find({ user }: Caller, sessionId: string): Session {
    const session = this.verified.get(sessionId) ?? this.verify(sessionId);
    if (session?.userId === user.id) return session;
    throw new HttpRefusal(404, 'not_found', 'This MCP session is unknown. Initialize again.');
  }

  private verify(sessionId: string): Session | undefined {
    const [payload = ''] = sessionId.split('.');
    if (!isSameSecret(sessionId, this.signed(payload))) return undefined;
    const session = JSON.parse(Buffer.from(payload, 'base64url').toString()) as Session;
    this.verified.set(sessionId, session);
    return session;
  }

  private signed(payload: string): string {
    return `${payload}.${createHmac('sha256', this.key).update(payload).digest('base64url')}`;
  }
}
