import { hash } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import { stringify } from 'safe-stable-stringify';
import { BenchgateError } from '#contracts/errors';
import type { JsonObject } from '#contracts/json';
import { LIMITS } from '#contracts/limits';
import { recordedText } from '#contracts/recorded-text';
import { RUN_JAVASCRIPT } from '#contracts/script-run';
import { Addresses } from '../addresses.js';
import type { CallTarget } from '../catalog/catalog.js';
import { EventBus } from '../events/event-bus.js';
import { hasAdminScope, type Caller } from '../identity/caller.js';
import { coversBench, coversTool } from '../identity/scope.js';
import { DAY_MS } from '../identity/tokens.js';
import { Benches } from '../links/benches.js';
import { ReservationBook } from '../reservations/reservation-book.js';
import { Database } from '../storage/database.js';
import type { Confirmation, Prisma } from '../storage/generated/client.js';
import { Mirror } from '../storage/mirror.js';

const PENDING_MS = 15 * 60_000;
const DECIDED_MS = 5 * 60_000;
const OPEN: Confirmation['state'][] = ['pending', 'standing'];

/**
 * A person's yes to a dangerous call. One covers one user, device, tool and set of arguments, once; or else
 * chosen tools on that bench until the hold ends.
 */
@Injectable()
export class Confirmations {
  constructor(
    private readonly database: Database,
    private readonly mirror: Mirror,
    private readonly addresses: Addresses,
    private readonly benches: Benches,
    private readonly book: ReservationBook,
    private readonly events: EventBus,
  ) {}

  /** Uses up the confirmation for this call and gives its id, or asks for one and throws. */
  async redeem(caller: Caller, target: CallTarget, args: JsonObject, holdId: string): Promise<string> {
    const { bench, name: tool } = target;
    const devices = target.device ? [target.device] : [...new Set(target.steps.map(({ device }) => device))];
    const device = devices.map(({ name }) => name).join(', ');
    const serial = devices.map((each) => each.serial).join(', ');
    const user = caller.user.name;
    const text = stringify(args);
    const callHash = hash('sha256', JSON.stringify([bench.id, device, serial, tool, text]));
    const standing = await this.database.prisma.confirmation.findMany({
      where: { user, holdId, state: 'standing' },
    });
    const dangerous = (target.device ? [target] : target.steps).filter(
      (step) => step.tool.risk === 'dangerous',
    );
    const covering = standing.find(
      (each) =>
        tool !== RUN_JAVASCRIPT &&
        dangerous.every((step) => coversTool(each, step.device.kind, step.tool.name)),
    );
    if (covering) return covering.id;
    const { id, state, decidedBy } = await this.mirror.change(async ({ confirmation }) => {
      await confirmation.deleteMany({ where: { user, expiresAt: { lte: new Date() } } });
      const known = await confirmation.findFirst({
        where: { user, callHash, state: { notIn: ['used', 'standing'] } },
      });
      if (known?.state === 'accepted')
        await confirmation.update({ where: { id: known.id }, data: { state: 'used' } });
      if (known?.state === 'pending' && known.holdId !== holdId)
        await confirmation.update({ where: { id: known.id }, data: { holdId } });
      if (known) return known;
      if (
        (await confirmation.count({ where: { user, state: 'pending' } })) >=
        LIMITS.pendingConfirmationsPerUser
      ) {
        throw new BenchgateError(
          'limit_exceeded',
          `${LIMITS.pendingConfirmationsPerUser} of your calls already wait to be confirmed.`,
        );
      }
      const who = { user, token: caller.credential.id, client: caller.client && recordedText(caller.client) };
      const what = {
        bench: bench.name,
        device,
        serial: recordedText(serial),
        tool,
        arguments: text,
      };
      return confirmation.create({
        data: { ...who, ...what, callHash, holdId, expiresAt: new Date(Date.now() + PENDING_MS) },
      });
    });
    this.events.emit('listChanged', 'confirmations', user);
    if (state === 'accepted') return id;
    if (state === 'refused')
      throw new BenchgateError('forbidden', `${String(decidedBy)} refused this call. Do not repeat it.`);
    throw new BenchgateError(
      'confirmation_required',
      `${whyDangerous(target)}, so nothing was run. Ask ${caller.user.service ? 'an admin' : user} to accept ${this.addresses.url}/confirmations/${id} (or with "benchgate confirmation accept ${id} --sign-in ${caller.user.service ? 'NAME' : user}"), then call again with the same arguments.`,
    );
  }

  /** Those that wait for a decision, and those that stand for a hold. */
  async open(caller: Caller): Promise<Confirmation[]> {
    const where = { ...(await this.visibleTo(caller)), state: { in: OPEN } };
    const all = await this.database.prisma.confirmation.findMany({ where, orderBy: { id: 'asc' } });
    return all.filter(
      (each) =>
        coversBench(caller.credential, each.bench) && (each.state === 'pending' || this.isHoldLive(each)),
    );
  }

  async find(caller: Caller, id: string): Promise<Confirmation> {
    const found = await this.database.prisma.confirmation.findFirst({
      where: { ...(await this.visibleTo(caller)), id },
    });
    if (found && coversBench(caller.credential, found.bench)) return found;
    throw new BenchgateError('not_found', `You have no confirmation ${id}, or it has expired.`);
  }

  /** An acceptance can be taken back until it is used. */
  async decide(
    caller: Caller,
    id: string,
    state: 'accepted' | 'refused' | 'standing',
    tools: string[] = [],
  ): Promise<Confirmation> {
    const asked = await this.find(caller, id);
    if (state === 'standing' && asked.tool === RUN_JAVASCRIPT)
      throw new BenchgateError(
        'invalid_arguments',
        'A script is confirmed for one run, so leave "tools" out.',
      );
    if (state === 'standing' && !this.isHoldLive(asked))
      throw new BenchgateError(
        'hold_ended',
        'The hold under which this was asked has ended. Have the call made again.',
      );
    const expiresAt = new Date(
      Date.now() + (state === 'standing' ? LIMITS.bookingDays * DAY_MS : DECIDED_MS),
    );
    const changed = await this.mirror.change(async ({ confirmation }) => {
      const [decided] = await confirmation.updateManyAndReturn({
        where: { id, state: { notIn: ['used', state] } },
        data: { state, tools, decidedBy: caller.user.name, expiresAt },
      });
      if (decided) return decided;
      throw new BenchgateError('conflict', `Confirmation ${id} has already been ${state} or used.`);
    });
    this.events.emit('listChanged', 'confirmations', asked.user);
    return changed;
  }

  private isHoldLive({ bench, holdId }: Confirmation): boolean {
    const active = this.book.activeOn(this.benches.find(bench)?.id ?? '');
    return active?.holds.some(({ id }) => id === holdId) ?? false;
  }

  /** A person sees their own. A service account has no person, so admins see its. */
  private async visibleTo(caller: Caller): Promise<Prisma.ConfirmationWhereInput> {
    const services = hasAdminScope(caller)
      ? await this.database.prisma.user.findMany({ where: { service: true } })
      : [];
    return {
      user: { in: [caller.user, ...services].map(({ name }) => name) },
      expiresAt: { gt: new Date() },
    };
  }
}

function whyDangerous({ name, tool }: CallTarget): string {
  if (name === RUN_JAVASCRIPT) return 'The script names a dangerous tool';
  return tool.dangerousAtTimes
    ? `${name} is dangerous when ${tool.dangerousAtTimes}`
    : `${name} is dangerous`;
}
