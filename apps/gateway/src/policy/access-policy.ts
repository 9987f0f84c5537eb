import { Injectable } from '@nestjs/common';
import type { DeviceDescriptor, ToolDescriptor } from '#contracts/tools';
import type { Caller } from '../identity/caller.js';

export interface PolicyTarget {
  bench: { name: string; labels: Record<string, string> };
  device: DeviceDescriptor;
  tool: ToolDescriptor;
}

/** Where a call is authorised. */
@Injectable()
export class AccessPolicy {
  /** Why the caller may not call the tool, or nothing if they may. */
  refusal({ user, credential }: Caller, { device, tool }: PolicyTarget): string | undefined {
    if (!device.permissions.bindings)
      return "the app's manifest or bench.yaml does not let clients call its tools";
    if (user.role === 'viewer' && tool.risk !== 'read-only') return 'a viewer may call only read-only tools';
    if (credential.danger === 'deny' && tool.risk === 'dangerous')
      return 'this token is denied dangerous tools';
    return undefined;
  }
}
