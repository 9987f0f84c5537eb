import { Injectable } from '@nestjs/common';
import { LRUCache } from 'lru-cache';
import { dangerScope, GRANT, grantAudience, toolScope, type GrantClaims } from '#contracts/grants';
import type { DeviceDescriptor, ToolDescriptor } from '#contracts/tools';
import { EventBus } from '../events/event-bus.js';
import type { Caller } from '../identity/caller.js';
import { SigningKeys } from '../identity/signing-keys.js';
import type { Bench } from './benches.js';

const LIFETIME_MS = GRANT.lifetimeSeconds * 1000;

interface GrantTarget {
  bench: Bench;
  tool: ToolDescriptor;
  device?: DeviceDescriptor;
  /** In place of `device`: what a job may call. */
  steps?: { device: DeviceDescriptor; tool: ToolDescriptor }[];
}

/** The state of the bench for which a grant is good (P4). */
export interface Fence {
  generation: number;
  holdId?: string;
}

/** Signs the JWT that lets one user call one tool on one device, or run one job. */
@Injectable()
export class Grants {
  private readonly reusable = new LRUCache<string, { grant: Promise<string>; until: number }>({
    max: 20_000,
  });

  constructor(
    private readonly signingKeys: SigningKeys,
    events: EventBus,
  ) {
    events.on('signingKeysChanged', () => this.reusable.clear());
  }

  /** A dangerous call or a job gets a grant of its own. Others share one for the first half of its life. */
  grant(caller: Caller, target: GrantTarget, fence: Fence, callId: string): Promise<string> {
    const { bench, device, tool } = target;
    if (tool.risk === 'dangerous' || !device) return this.sign(caller, target, fence, callId);
    const key = `${caller.user.id} ${bench.id} ${fence.generation} ${fence.holdId ?? ''} ${tool.risk} ${toolScope(device.name, tool.name)}`;
    let cached = this.reusable.get(key);
    if (!cached || cached.until < Date.now()) {
      cached = { grant: this.sign(caller, target, fence), until: Date.now() + LIFETIME_MS / 2 };
      this.reusable.set(key, cached);
    }
    return cached.grant;
  }

  private sign(
    { user }: Caller,
    { bench, device, tool, steps = [] }: GrantTarget,
    fence: Fence,
    callId?: string,
  ): Promise<string> {
    const claims: GrantClaims = {
      sub: user.name,
      edge_id: bench.id,
      tools_allow: device
        ? scopesOf({ device, tool })
        : [...new Set([tool.name, ...steps.flatMap(scopesOf)])],
      write_allow: tool.risk !== 'read-only',
      danger_allow: tool.risk === 'dangerous',
      generation: fence.generation,
      hold_id: fence.holdId,
      call_id: callId,
    };
    return this.signingKeys.sign(GRANT.type, grantAudience(bench.id), Date.now() + LIFETIME_MS, claims);
  }
}

function scopesOf({ device, tool }: { device: DeviceDescriptor; tool: ToolDescriptor }): string[] {
  const isRaised = tool.dangerousAtTimes && tool.risk === 'dangerous';
  return [toolScope(device.name, tool.name), ...(isRaised ? [dangerScope(device.name, tool.name)] : [])];
}
