import { Injectable } from '@nestjs/common';
import { LRUCache } from 'lru-cache';
import { BenchgateError } from '#contracts/errors';
import { RUN_JAVASCRIPT } from '#contracts/script-run';
import { EventBus } from '../events/event-bus.js';
import type { Caller, Credential } from '../identity/caller.js';
import type { User } from '../storage/generated/client.js';
import { accessKey, decide, scriptRefusal, type Decision, type PolicyTarget } from './decide.js';
import { Policies } from './policies.js';

type Called = PolicyTarget | { name: string; steps: PolicyTarget[] };

/** What is known of the callers who may call the same things. A changed bench has new targets. */
export type Access = WeakMap<PolicyTarget, boolean>;

/**
 * Where a call is authorised. Each decision is made once for all callers with the same access, so a call costs the
 * same with any number of policies, and memory does not grow as tokens times tools.
 */
@Injectable()
export class AccessPolicy {
  /** A changed user or token is a new object, and so starts afresh. */
  private remembered = new WeakMap<Credential, { user: User; access: Access }>();
  private readonly shared = new LRUCache<string, Access>({ max: 1000 });

  constructor(
    private readonly policies: Policies,
    events: EventBus,
  ) {
    events.on('accessChanged', (userIds) => {
      if (userIds) return;
      this.remembered = new WeakMap();
      this.shared.clear();
    });
  }

  accessOf({ user, credential }: Caller): Access {
    const known = this.remembered.get(credential);
    if (known?.user === user) return known.access;
    const key = accessKey(user, this.policies.concerning(user), credential);
    const access = this.shared.get(key) ?? new WeakMap();
    this.shared.set(key, access);
    this.remembered.set(credential, { user, access });
    return access;
  }

  allows(caller: Caller, target: PolicyTarget): boolean {
    const access = this.accessOf(caller);
    let allowed = access.get(target);
    if (allowed === undefined) access.set(target, (allowed = this.decide(caller, target).allowed));
    return allowed;
  }

  scriptRefusal({ user }: Caller, place: Omit<PolicyTarget, 'tool'>): string | undefined {
    return scriptRefusal(this.policies.concerning(user), place);
  }

  assertAllowed(caller: Caller, target: Called & { name: string; bench: { name: string } }): void {
    const reason = this.refusal(caller, target);
    if (reason)
      throw new BenchgateError(
        'forbidden',
        `You may not call ${target.name} on ${target.bench.name}: ${reason}.`,
      );
  }

  /** Why the caller may not make a call; of a job, why they may not make one of those that it was given. */
  refusal(caller: Caller, target: Called): string | undefined {
    if (!('steps' in target))
      return this.allows(caller, target) ? undefined : this.decide(caller, target).reason;
    const oneOfEach = new Map(
      target.name === RUN_JAVASCRIPT ? target.steps.map((step) => [step.device, step]) : [],
    ).values();
    return (
      oneOfEach.map((step) => this.scriptRefusal(caller, step)).find(Boolean) ??
      target.steps
        .values()
        .map((step) => this.refusal(caller, step))
        .find(Boolean)
    );
  }

  private decide({ user, credential }: Caller, target: PolicyTarget): Decision {
    return decide(user, this.policies.concerning(user), credential, target);
  }
}
