import { Injectable } from '@nestjs/common';
import { z } from 'zod';
import { highestRisk } from '#rules/call-risk';
import type { ToolCall } from '../calls/call-path.js';
import { CallRouter } from '../calls/call-router.js';
import { Planners } from '../calls/planners.js';
import { Catalog } from '../catalog/catalog.js';
import { annotationsFor, listedTool, type ListedTool } from '../catalog/listed-tool.js';
import type { CallingTool } from '../catalog/plan.js';
import { portableSchema } from '../catalog/portable-schema.js';
import { EventBus } from '../events/event-bus.js';
import type { Caller } from '../identity/caller.js';
import { Credentials } from '../identity/credentials.js';
import type { CallResult } from '../jobs/call-result.js';
import { AccessPolicy, type Access } from '../policy/access-policy.js';
import { isReadOnly, operationRefusal } from '../policy/permissions.js';
import type { Operation } from './operation.js';
import { Operations } from './operations.js';
import { withinBudget } from './tool-budget.js';

/** The built-in tools and the devices' tools, as one list with one way to call them. */
@Injectable()
export class Tools {
  private readonly builtIn: Map<string, { operation: Operation; listed: ListedTool }>;
  private lists = new WeakMap<Caller['credential'], ListedTool[]>();
  /** A list takes a look at every tool in the lab, so callers who would get the same one share it. */
  private sharedLists = new WeakMap<Access, Map<string, ListedTool[]>>();

  constructor(
    private readonly operations: Operations,
    private readonly catalog: Catalog,
    private readonly router: CallRouter,
    private readonly planners: Planners,
    private readonly credentials: Credentials,
    private readonly policy: AccessPolicy,
    events: EventBus,
  ) {
    const tools = operations.all.filter(({ tool }) => tool);
    this.builtIn = new Map(
      tools.map((operation) => [operation.name, { operation, listed: listedOperation(operation) }]),
    );
    const forget = (): void => void (this.lists = new WeakMap());
    events.on('benchChanged', forget).on('accessChanged', forget);
    events.on('benchChanged', () => (this.sharedLists = new WeakMap()));
  }

  async listNow(caller: Caller): Promise<ListedTool[]> {
    return this.list(await this.credentials.admit(caller));
  }

  /** From memory. It depends on the credential alone. */
  list(caller: Caller): ListedTool[] {
    let list = this.lists.get(caller.credential);
    if (!list) this.lists.set(caller.credential, (list = this.sharedList(caller)));
    return list;
  }

  call(caller: Caller, call: ToolCall): Promise<CallResult> {
    const operation = this.builtIn.get(call.tool)?.operation;
    if (!operation) return this.router.call(caller, call);
    return this.operations
      .run(caller, operation, call.args, { asTool: true })
      .then((result) =>
        result.error ? result : { callId: result.callId, value: JSON.stringify(result.value) },
      );
  }

  private sharedList(caller: Caller): ListedTool[] {
    const builtIn = [...this.builtIn.values()]
      .filter(({ operation }) => !operationRefusal(caller, operation))
      .map(({ listed }) => listed);
    const open = this.planners.openTo(caller);
    const key = [caller.credential.toolBudget, ...[...builtIn, ...open].map(({ name }) => name)].join();
    const access = this.policy.accessOf(caller);
    const lists = this.sharedLists.get(access) ?? new Map<string, ListedTool[]>();
    const list = lists.get(key) ?? this.build(caller, builtIn, open);
    this.sharedLists.set(access, lists.set(key, list));
    return list;
  }

  private build(caller: Caller, builtIn: ListedTool[], open: CallingTool[]): ListedTool[] {
    // An unplugged board's tools still resolve, so that a call meant for it never lands on its twin.
    const devices = [...this.catalog.index.devicesOfKind.values()]
      .flat()
      .filter(({ device }) => device.state !== 'unplugged');
    const calling = open.flatMap((tool) => {
      const reached = devices.flatMap((device) => tool.reach(caller, device));
      return reached.length > 0
        ? { ...listedForm(tool), annotations: annotationsFor(highestRisk(reached)) }
        : [];
    });
    const own = [...builtIn, ...calling];
    const targets = devices.flatMap((device) => [...this.catalog.allowedTargets(caller, device)]);
    const typed = withinBudget(
      targets.filter(({ tool }) => !tool.unlisted),
      caller.credential.toolBudget - own.length,
    );
    return [...own, ...typed.map(listedTool)].sort((a, b) => (a.name < b.name ? -1 : 1));
  }
}

const shownInputs = new WeakMap<z.ZodObject, ListedTool['inputSchema']>();

function listedForm({ name, description, input }: Operation | CallingTool): Omit<ListedTool, 'annotations'> {
  const inputSchema =
    shownInputs.get(input) ?? portableSchema(z.toJSONSchema(input, { io: 'input' }), 'input');
  shownInputs.set(input, inputSchema);
  return { name, description, inputSchema };
}

function listedOperation(operation: Operation): ListedTool {
  return {
    ...listedForm(operation),
    annotations: annotationsFor(isReadOnly(operation) ? 'read-only' : 'write'),
  };
}
