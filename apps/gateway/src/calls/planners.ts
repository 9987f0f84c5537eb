import { Injectable } from '@nestjs/common';
import { BenchgateError } from '#contracts/errors';
import type { JsonObject } from '#contracts/json';
import type { CallingTool, IsChosen, Plan } from '../catalog/plan.js';
import { TargetResolver } from '../catalog/target-resolver.js';
import type { Caller } from '../identity/caller.js';
import { coversOperation } from '../identity/scope.js';
import { CommandPlanner } from '../instruments/command-planner.js';
import { InstrumentJobPlanner } from '../instruments/instrument-job-planner.js';
import { ScriptPlanner } from '../scripts/script-planner.js';
import { RunPlanner } from '../sequences/run-planner.js';
import { validInput } from '../valid-input.js';

/** The call path's step "resolve the device", for typed tools and for the built-in tools that stand for them. */
@Injectable()
export class Planners {
  private readonly tools: Map<string, CallingTool>;

  constructor(
    private readonly resolver: TargetResolver,
    private readonly commands: CommandPlanner,
    instrumentJobs: InstrumentJobPlanner,
    scripts: ScriptPlanner,
    runs: RunPlanner,
  ) {
    const all = [...commands.tools, ...instrumentJobs.tools, scripts.tool, runs.tool];
    this.tools = new Map(all.map((tool) => [tool.name, tool]));
  }

  openTo(caller: Caller): CallingTool[] {
    return [...this.tools.values()].filter(({ name }) => covers(caller, name));
  }

  plan(caller: Caller, name: string, given: JsonObject, isChosen: IsChosen): Plan | Promise<Plan> {
    const tool = this.tools.get(name);
    if (!tool) {
      const { bench: where, ...args } = given;
      return this.commands.planCall(caller, this.resolver.resolve(caller, name, where, isChosen), args);
    }
    if (!covers(caller, name)) throw new BenchgateError('forbidden', `This JWT does not name ${name}.`);
    return tool.plan(caller, validInput(tool.input, given), isChosen);
  }
}

function covers({ credential }: Caller, name: string): boolean {
  return coversOperation(credential, { name, basic: true });
}
