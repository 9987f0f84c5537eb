import { setTimeout as sleep } from 'node:timers/promises';
import { Injectable } from '@nestjs/common';
import { VERSION } from '#contracts/version';
import { log } from '../log.js';
import { Database } from '../storage/database.js';
import { Peers } from './peers.js';

const CHECK_IN_MS = 1000;
const MET_WITHIN_MS = 1500;
const UNREACHED_CHECKS = 15;
const CLOCK_OFF_MS = 1000;
const COMPLAIN_EVERY_MS = 60_000;

/** By the database's clock, so that replicas need not agree on the time. */
const CHECK_IN = `
  WITH own AS (
    INSERT INTO replicas (id, address, version, bench_ids) VALUES ($1, $2, $3, coalesce($4::uuid[], '{}'))
    ON CONFLICT (id) DO UPDATE SET seen_at = now(), bench_ids = coalesce($4::uuid[], replicas.bench_ids)
  ), gone AS (
    DELETE FROM replicas WHERE id <> $1 AND seen_at < now() - interval '1 hour'
  )
  SELECT id, address, seen_at AS "seenAt", now() FROM replicas WHERE id <> $1 AND seen_at > now() - interval '10 seconds'`;

interface Other {
  id: string;
  address: string;
  seenAt: Date;
  now: Date;
}

export interface Membership {
  address: string;
  ca: string;
  /** The benches whose links this replica has now. */
  benchIds(): string[];
}

/** Which replicas there are and which links each has, in Postgres. It keeps this one dialling the others. */
@Injectable()
export class Roster {
  private membership?: Membership;
  private others: Other[] = [];
  private readonly unreached = new Map<string, number>();
  private firstSeenAt?: Date;
  private complainedAt = -Infinity;
  private recorded?: string;
  private timer?: NodeJS.Timeout;
  private checking?: Promise<void>;

  constructor(
    private readonly database: Database,
    private readonly peers: Peers,
  ) {
    peers.on('arrived', (id) => void (peers.reaches(id) || this.checkIn()));
  }

  /** Resolves once the others and this one hear each other, so that it knows where every bench is before it serves. */
  async join(membership: Membership): Promise<void> {
    this.membership = membership;
    this.timer = setInterval(
      () => void (this.checking ??= this.checkIn().finally(() => (this.checking = undefined))),
      CHECK_IN_MS,
    ).unref();
    await this.checkIn();
    const isKnown = ({ id }: { id: string }): boolean =>
      this.peers.reaches(id) ? this.peers.hears(id) : !this.peers.isDialling(id);
    for (
      const until = performance.now() + MET_WITHIN_MS;
      !this.others.every(isKnown) && performance.now() < until;
    )
      await sleep(10);
  }

  async leave(): Promise<void> {
    if (!this.membership) return;
    clearInterval(this.timer);
    this.membership = undefined;
    await this.peers.leave();
    this.database
      .query({ text: 'DELETE FROM replicas WHERE id = $1', values: [this.peers.id] })
      .catch(() => undefined);
  }

  /** Without the database it goes on dialling those it knows, since a Stop must still reach them (P9). */
  private async checkIn(): Promise<void> {
    if (!this.membership) return;
    const { address, ca } = this.membership;
    const benchIds = this.membership.benchIds();
    const dialAll = (): void => {
      for (const other of this.membership ? this.others : [])
        this.peers.dial(other.id, { address: other.address, ca });
    };
    dialAll();
    try {
      const askedAt = Date.now();
      const values = [this.peers.id, address, VERSION, benchIds.join() === this.recorded ? null : benchIds];
      const { rows } = await this.database.query<Other>({ text: CHECK_IN, values });
      // An earlier start of this replica has left its row.
      this.others = rows.filter((other) => other.address !== address);
      this.recorded = benchIds.join();
      for (const other of rows) this.checkSetUp(other, address, askedAt);
    } catch (error) {
      return log.debug({ err: error }, 'Cannot check in');
    }
    dialAll();
    this.warnOfUnreached();
  }

  private checkSetUp({ address, seenAt, now }: Other, ownAddress: string, askedAt: number): void {
    this.firstSeenAt ??= now;
    const offMs = Math.max(askedAt - now.getTime(), now.getTime() - Date.now());
    const complaint =
      (address === ownAddress &&
        seenAt > this.firstSeenAt &&
        `Another replica also has the address ${address}. Give each its own BENCHGATE_REPLICA_HOST.`) ||
      (offMs > CLOCK_OFF_MS && `This replica's clock is ${offMs} ms from the database's. Replicas need NTP.`);
    if (!complaint || performance.now() - this.complainedAt < COMPLAIN_EVERY_MS) return;
    this.complainedAt = performance.now();
    log.error(complaint);
  }

  private warnOfUnreached(): void {
    for (const id of this.unreached.keys())
      if (!this.others.some((other) => other.id === id)) this.unreached.delete(id);
    for (const { id, address } of this.others) {
      const checks = this.peers.reaches(id) ? 0 : (this.unreached.get(id) ?? 0) + 1;
      this.unreached.set(id, checks);
      if (checks === UNREACHED_CHECKS)
        log.error(
          `Another replica uses this database, but cannot be reached at ${address}. Check its BENCHGATE_REPLICA_HOST.`,
        );
    }
  }
}
