import { randomUUID } from 'node:crypto';
import { existsSync, mkdirSync, readdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { z } from 'zod';
import { messageOf } from '#contracts/errors';
import type { Logger } from '#contracts/log';

const POLL_MS = 100;

const requestSchema = z.object({ action: z.enum(['stop', 'resume']), by: z.string(), reason: z.string() });

export type LocalRequest = z.output<typeof requestSchema>;

export interface LocalAnswer {
  bench: string;
  handsOn: boolean;
  failure?: string;
  /** Which devices a Stop has not made safe. */
  doubt?: string;
}

/**
 * How a person at the bench PC reaches its edge, which opens no port: by a file in its data folder. A request
 * waits there for an edge that is not running, and stays until it has been carried out.
 */
export class LocalRequests {
  private readonly folder: string;
  private readonly taken = new Map<string, Promise<void>>();
  private poller?: NodeJS.Timeout;

  constructor(dataDir: string) {
    this.folder = join(dataDir, 'requests');
  }

  /** Gives the request's id. */
  post(request: LocalRequest): string {
    const id = `${Date.now()}-${randomUUID()}`;
    mkdirSync(this.folder, { recursive: true });
    this.write(`${id}.request`, request);
    return id;
  }

  isTaken(id: string): boolean {
    return !existsSync(join(this.folder, `${id}.request`));
  }

  collectAnswer(id: string): LocalAnswer | undefined {
    const path = join(this.folder, `${id}.answer`);
    if (!existsSync(path)) return undefined;
    const answer = JSON.parse(readFileSync(path, 'utf8')) as LocalAnswer;
    rmSync(path);
    return answer;
  }

  /** Those that are waiting have been passed to `handle` when this returns. */
  serve(handle: (id: string, request: LocalRequest) => Promise<LocalAnswer>, log: Logger): void {
    const take = async (name: string): Promise<void> => {
      const id = name.replace(/\.\w+$/, '');
      const path = join(this.folder, `${id}.taken`);
      const answered = handle(
        id,
        requestSchema.parse(JSON.parse(readFileSync(join(this.folder, name), 'utf8'))),
      );
      renameSync(join(this.folder, name), path);
      this.write(`${id}.answer`, await answered);
      rmSync(path);
    };
    const poll = (pattern: RegExp): void => {
      for (const name of existsSync(this.folder) ? readdirSync(this.folder).sort() : []) {
        if (!pattern.test(name) || this.taken.has(name)) continue;
        this.taken.set(
          name,
          take(name).catch((error: unknown) => log.error(`Cannot answer ${name}: ${messageOf(error)}`)),
        );
      }
    };
    poll(/\.(request|taken)$/);
    this.poller = setInterval(() => poll(/\.request$/), POLL_MS);
  }

  async close(): Promise<void> {
    clearInterval(this.poller);
    await Promise.all(this.taken.values());
  }

  private write(name: string, content: object): void {
    const draft = join(this.folder, `${name}.new`);
    writeFileSync(draft, JSON.stringify(content));
    renameSync(draft, join(this.folder, name));
  }
}
