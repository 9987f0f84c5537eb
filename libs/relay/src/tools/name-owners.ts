import { hash } from 'node:crypto';
import { LIMITS } from '#contracts/limits';
import { RUN_JAVASCRIPT } from '#contracts/script-run';
import type { ServerTool } from './server-tools.js';

/** An app as it can be recognised at its next launch: a digest of each tool's description, by name. */
export type Likeness = [name: string, digest: string][];

export interface KnownNames {
  /** Each with the names that are its own. */
  apps: { likeness: Likeness; names: string[] }[];
  rivals: [name: string, apps: string[]][];
}

interface Owner {
  likeness: Map<string, string>;
  /** Its id on the present connection. Ids from before say nothing, since a server may use them again. */
  app?: string;
  /** It has left the list, so its id may now be another app's. */
  isGone?: true;
}

export interface Assignment {
  routes: Map<string, ServerTool>;
  remarks: string[];
  /** A name now leads to a new launch of its app. */
  relaunched: boolean;
}

const ADVICE = 'Give each app a device of its own, with "appWith" in bench.yaml.';

/**
 * Decides which tool a name without its app's id stands for. A name stays with the app that first had it,
 * and leads nowhere while there is any doubt (P8).
 */
export class NameOwners {
  private readonly owners = new Map<string, Owner>();
  /** Launches that ran beside another with the same name, and so cannot be that other's relaunch. */
  private readonly rivals: Map<string, string[]>;

  constructor(
    { apps, rivals }: KnownNames = { apps: [], rivals: [] },
    private readonly appWith?: string,
  ) {
    this.rivals = new Map(rivals);
    for (const { likeness, names } of apps) {
      const owner = { likeness: new Map(likeness) };
      for (const name of names) this.owners.set(name, owner);
    }
  }

  get known(): KnownNames {
    const apps = [...Map.groupBy(this.owners, ([, owner]) => owner)].map(([{ likeness }, owned]) => ({
      likeness: [...likeness],
      names: owned.map(([name]) => name),
    }));
    return { apps, rivals: [...this.rivals] };
  }

  forgetIds(): void {
    for (const owner of this.owners.values()) owner.app = undefined;
  }

  assign(listed: ServerTool[]): Assignment {
    const apps = Map.groupBy(listed, ({ app }) => app);
    for (const owner of this.owners.values()) if (owner.app && !apps.has(owner.app)) owner.isGone = true;
    const wanted = [...apps.values()].filter(
      (tools) =>
        this.appWith === undefined || tools.some(({ descriptor }) => descriptor.name === this.appWith),
    );
    const assignment: Assignment = { routes: new Map(), remarks: [], relaunched: false };
    const launches = new Map([...apps].map(([app, tools]) => [app, this.ownerFor(app, tools)]));
    const areTwins = this.appWith !== undefined && wanted.length > 1;
    for (const [name, offers] of Map.groupBy(wanted.flat(), ({ descriptor }) => descriptor.name)) {
      const [tool] = offers;
      const launch = tool && launches.get(tool.app);
      if (!tool || !launch) continue;
      const owner = this.owners.get(name);
      if (offers.length > 1 || areTwins) {
        this.rivals.set(
          name,
          offers.map(({ app }) => app).filter((app) => launches.get(app) !== owner),
        );
        assignment.remarks.push(
          areTwins
            ? `Several running apps have ${this.appWith}, so none is used.`
            : `Left out ${name}: several running apps have it. ${ADVICE}`,
        );
        continue;
      }
      const doubt = owner === launch ? undefined : this.doubtAbout(name, launch, owner);
      if (doubt) {
        assignment.remarks.push(`Left out ${name}: ${doubt}`);
        continue;
      }
      assignment.relaunched ||= owner !== launch && owner?.app !== undefined;
      if (tool.app) this.owners.set(name, launch);
      assignment.routes.set(name, tool);
    }
    return assignment;
  }

  /** An app may register its tools one by one, so its likeness grows. */
  private ownerFor(app: string, tools: ServerTool[]): Owner {
    const owner = this.owners.values().find((known) => known.app === app && !known.isGone) ?? {
      app,
      likeness: new Map<string, string>(),
    };
    // The Platform adds that tool to any app.
    for (const { name, description } of tools.map(({ descriptor }) => descriptor))
      if (name !== RUN_JAVASCRIPT) owner.likeness.set(name, hash('sha256', description).slice(0, 16));
    return owner;
  }

  private doubtAbout(name: string, launch: Owner, owner?: Owner): string | undefined {
    if (!owner)
      return launch.app && this.owners.size >= LIMITS.toolsPerDevice
        ? `its apps have had ${LIMITS.toolsPerDevice} tools already. ${ADVICE}`
        : undefined;
    if (this.rivals.get(name)?.includes(launch.app ?? ''))
      return 'its app ran beside another that had it, so calls may be meant for that one. Launch the right app again.';
    if (this.appWith !== undefined) return undefined;
    const isAlike =
      owner.likeness.size > 0 &&
      [...owner.likeness].every(([tool, digest]) => launch.likeness.get(tool) === digest);
    return isAlike ? undefined : `it belonged to an app with other tools. ${ADVICE}`;
  }
}
