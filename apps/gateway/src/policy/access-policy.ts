import { Injectable } from '@nestjs/common';
import { BenchgateError } from '#contracts/errors';
import { RUN_JAVASCRIPT } from '#contracts/script-run';
import { EventBus } from '../events/event-bus.js';
import type { Caller, Credential } from '../identity/caller.js';
import type { User } from '../storage/generated/client.js';
import { decide, scriptRefusal, type Decision, type PolicyTarget } from './decide.js';
import { Policies } from './policies.js';

type Called = PolicyTarget | { name: string; steps: PolicyTarget[] };

/** Where a call is authorised. Each decision is made once, so a call costs the same with any number of policies. */
@Injectable()
export class AccessPolicy {
  /** A changed user, token or bench is a new object, and so starts afresh. */
  private remembered = new WeakMap<Credential, { user: User; decisions: WeakMap<PolicyTarget, Decision> }>();

  constructor(
    private readonly policies: Policies,
    events: EventBus,
  ) {
    events.on('accessChanged', (userIds) => {
      if (!userIds) this.remembered = new WeakMap();
    });
  }

  decide({ user, credential }: Caller, target: PolicyTarget): Decision {
    let known = this.remembered.get(credential);
    if (known?.user !== user) this.remembered.set(credential, (known = { user, decisions: new WeakMap() }));
    let decision = known.decisions.get(target);
    if (!decision)
      known.decisions.set(
        target,
        (decision = decide(user, this.policies.concerning(user), credential, target)),
      );
    return decision;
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
    if (!('steps' in target)) {
      const { allowed, reason } = this.decide(caller, target);
      return allowed ? undefined : reason;
    }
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
}
