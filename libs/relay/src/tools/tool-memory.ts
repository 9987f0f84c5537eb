import { hash } from 'node:crypto';
import { existsSync, mkdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { z } from 'zod';
import { toolsSchema } from '#contracts/catalog';
import { messageOf } from '#contracts/errors';
import type { ToolDescriptor } from '#contracts/tools';
import type { RelayConfig } from '../relay-config.js';
import type { KnownNames } from './name-owners.js';

export interface Remembered {
  tools: ToolDescriptor[];
  names?: KnownNames;
}

const fileSchema = z.object({
  source: z.string(),
  tools: toolsSchema,
  names: z.object({
    apps: z.array(
      z.object({ likeness: z.array(z.tuple([z.string(), z.string()])), names: z.array(z.string()) }),
    ),
    rivals: z.array(z.tuple([z.string(), z.array(z.string())])),
  }),
});

/** A server's last known tools, for an edge that starts while the server is down. */
export class ToolMemory {
  private readonly path: string;
  private readonly source: string;
  private written?: string;

  constructor(
    folder: string,
    { server, appWith }: RelayConfig,
    private readonly log: (line: string) => void,
  ) {
    this.path = join(folder, 'relayed-tools.json');
    const address = 'url' in server ? server.url : [server.command, server.args];
    this.source = hash('sha256', JSON.stringify([address, appWith]));
  }

  /** What was learnt of another server does not count. */
  recall(): Remembered {
    try {
      const stored = existsSync(this.path) && fileSchema.parse(JSON.parse(readFileSync(this.path, 'utf8')));
      if (stored && stored.source === this.source) return stored;
    } catch (error) {
      this.log(`Cannot read ${this.path}, so the server's tools are learnt anew: ${messageOf(error)}`);
    }
    return { tools: [] };
  }

  keep(remembered: Remembered): void {
    const text = JSON.stringify({ source: this.source, ...remembered });
    if (text === this.written) return;
    try {
      mkdirSync(dirname(this.path), { recursive: true });
      writeFileSync(`${this.path}.new`, text, { flush: true });
      renameSync(`${this.path}.new`, this.path);
      this.written = text;
    } catch (error) {
      this.log(`Cannot store the server's tools: ${messageOf(error)}`);
    }
  }
}
