import { randomUUID } from 'node:crypto';
import { mkdir, readdir, readFile, rename, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { Injectable, type OnModuleInit } from '@nestjs/common';
import { jwtVerify, SignJWT } from 'jose';
import { GatewayConfig } from '../config.js';
import { log } from '../log.js';
import { Vault } from '../storage/vault.js';

const HEAD_AFTER_MS = 100;

export interface ChainPoint {
  chain: number;
  position: number;
  hash: string;
}

type SealType = 'audit-head' | 'audit-checkpoint';

export function headsFolder({ settings }: GatewayConfig, installation: string): string {
  return join(settings.BENCHGATE_AUDIT_HEADS_DIR ?? join(settings.dataDir, 'audit-heads'), installation);
}

export async function headNames(folder: string): Promise<string[]> {
  return (await readdir(folder)).filter((name) => name.endsWith('.jwt'));
}

/** Signs points in the chains, and keeps each chain's newest one in a file, out of the database's reach. */
@Injectable()
export class ChainSeals implements OnModuleInit {
  readonly rowKey: string;
  private readonly key: Buffer;
  private readonly headFile = `${randomUUID()}.jwt`;
  folder = '';
  private unwritten?: ChainPoint;
  private timer?: NodeJS.Timeout;
  private writing = Promise.resolve();

  constructor(
    private readonly config: GatewayConfig,
    private readonly vault: Vault,
  ) {
    this.rowKey = vault.derivedKey('audit rows').toString('hex');
    this.key = vault.derivedKey('audit seals');
  }

  async onModuleInit(): Promise<void> {
    this.folder = headsFolder(this.config, await this.vault.installationId());
    await mkdir(this.folder, { recursive: true });
  }

  sign(type: SealType, point: ChainPoint): Promise<string> {
    return new SignJWT({ ...point }).setProtectedHeader({ alg: 'HS256', typ: type }).sign(this.key);
  }

  /** Nothing if this gateway's secret did not sign it as such. */
  open(type: SealType, seal: string): Promise<ChainPoint | undefined> {
    return jwtVerify<ChainPoint>(seal, this.key, { algorithms: ['HS256'], typ: type }).then(
      ({ payload }) => payload,
      () => undefined,
    );
  }

  /** Call once the row is committed. */
  advance(head: ChainPoint): void {
    this.unwritten = head;
    this.timer ??= setTimeout(() => void this.writeHead(), HEAD_AFTER_MS).unref();
  }

  writeHead(): Promise<void> {
    clearTimeout(this.timer);
    this.timer = undefined;
    return (this.writing = this.writing
      .then(async () => {
        const head = this.unwritten;
        if (!head) return;
        const path = join(this.folder, this.headFile);
        await writeFile(`${path}.new`, await this.sign('audit-head', head), { flush: true });
        await rename(`${path}.new`, path);
        if (this.unwritten === head) this.unwritten = undefined;
      })
      .catch((error: unknown) => log.error({ err: error }, "Cannot write the audit chain's head")));
  }

  async heads(): Promise<{ file: string; head?: ChainPoint }[]> {
    await this.writeHead();
    const heads = [];
    for (const name of await headNames(this.folder)) {
      const file = join(this.folder, name);
      heads.push({ file, head: await this.open('audit-head', await readFile(file, 'utf8')) });
    }
    return heads;
  }
}
