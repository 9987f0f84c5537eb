import type { ServerResponse } from 'node:http';
import { isDeepStrictEqual } from 'node:util';
import { Injectable, type OnModuleDestroy } from '@nestjs/common';
import { BenchgateError } from '#contracts/errors';
import { LIMITS } from '#contracts/limits';
import type { ListedTool } from '../catalog/listed-tool.js';
import { EventBus } from '../events/event-bus.js';
import { Tools } from '../features/tools.js';
import type { Caller } from '../identity/caller.js';
import { Credentials } from '../identity/credentials.js';
import { coversBench } from '../identity/scope.js';

const REVIEW_EVERY_MS = 100;

export interface Listener {
  toolsChanged(): void;
  /** Only the 2025 revisions have a way to say something unasked. */
  tell?(text: string): void;
  close(): void;
}

interface Audience {
  caller: Caller;
  listeners: Set<Listener>;
  lastList: ListedTool[];
  accessChanged: boolean;
}

/** The clients that wait for list_changed, grouped by credential. A stream ends with its credential. */
@Injectable()
export class Listeners implements OnModuleDestroy {
  /** Nothing is known of the time before this gateway started. */
  lastChangeAt = Date.now();
  private readonly audiences = new Map<string, Audience>();
  private readonly reviewer = setInterval(() => this.review(), REVIEW_EVERY_MS).unref();

  constructor(
    private readonly tools: Tools,
    private readonly credentials: Credentials,
    events: EventBus,
  ) {
    events.on('stopping', () => this.closeAll());
    events.on('news', ({ user, benches, text }) => {
      for (const { caller, listeners } of this.audiences.values()) {
        if (caller.user.name !== user || !benches.every((bench) => coversBench(caller.credential, bench)))
          continue;
        for (const listener of listeners) listener.tell?.(text);
      }
    });
    events.on('benchChanged', () => (this.lastChangeAt = Date.now()));
    events.on('accessChanged', (userIds) => {
      this.lastChangeAt = Date.now();
      for (const audience of this.audiences.values())
        audience.accessChanged ||= userIds?.has(audience.caller.user.id) ?? true;
    });
  }

  get count(): number {
    return this.audiences.values().reduce((sum, { listeners }) => sum + listeners.size, 0);
  }

  /** Keeps the listener until its response closes. */
  add(caller: Caller, response: ServerResponse, listener: Listener): void {
    const { hash: id } = caller.credential;
    const audience = this.audiences.get(id) ?? {
      caller,
      listeners: new Set(),
      lastList: this.tools.list(caller),
      accessChanged: false,
    };
    if (audience.listeners.size >= LIMITS.streamsPerToken) {
      throw new BenchgateError(
        'limit_exceeded',
        `This token already has ${LIMITS.streamsPerToken} streams open.`,
      );
    }
    if (response.destroyed) return;
    this.audiences.set(id, audience);
    audience.listeners.add(listener);
    response.once('close', () => {
      audience.listeners.delete(listener);
      if (audience.listeners.size === 0) this.audiences.delete(id);
    });
  }

  private closeAll(): void {
    for (const { listeners } of this.audiences.values()) for (const listener of listeners) listener.close();
  }

  onModuleDestroy(): void {
    clearInterval(this.reviewer);
  }

  private review(): void {
    for (const audience of this.audiences.values()) {
      const caller = this.credentials.ifStillWorking(audience.caller);
      if (!caller) {
        for (const listener of audience.listeners) listener.close();
        continue;
      }
      const list = this.tools.list(caller);
      if (audience.accessChanged || !isDeepStrictEqual(list, audience.lastList)) {
        for (const listener of audience.listeners) listener.toolsChanged();
      }
      audience.lastList = list;
      audience.accessChanged = false;
    }
  }
}
