import { setTimeout as sleep } from 'node:timers/promises';
import { type Unit, unitsOf } from '../scpi/message.js';
import type { SimulatedBoard } from './board.js';
import { faultCommands } from './fault-commands.js';
import { type Fault, Faults } from './faults.js';
import type { Behaviour, Model } from './model.js';
import { seededNoise } from './noise.js';
import { realText, type Value } from './parser/arguments.js';
import { CommandTable, type Reply } from './parser/command-table.js';
import { ScpiError } from './parser/scpi-error.js';
import type { Responder } from './responder.js';
import { Settings } from './settings.js';
import { Status } from './status.js';

const MESSAGES_KEPT = 10_000;
const OVERLOAD = 9.9e37;
const GARBLED_BYTES = 4;

export class SimulatedInstrument implements Responder {
  /** The latest messages, oldest first, including those that were refused. */
  readonly received: string[] = [];

  private readonly channels: number[];
  private readonly state: Settings;
  private readonly behaviour: Behaviour;
  private readonly table: CommandTable;
  private readonly status = new Status();
  private readonly faults = new Faults();
  private lateReplies = new AbortController();
  /** The message being carried out. A fault that it asks for must not strike it. */
  private current: { message: string; askedFor: Fault[]; overloaded?: boolean } = {
    message: '',
    askedFor: [],
  };

  constructor(model: Model, { serial, board }: { serial: string; board: SimulatedBoard }) {
    const { channels = 1 } = model;
    const identity = model.identity.split('{serial}').join(serial);
    const noise = seededNoise(identity);
    this.channels = Array.from({ length: channels }, (_, index) => index + 1);
    this.state = new Settings(model.settings, channels);
    this.behaviour = model.start({
      settings: this.state,
      board,
      noise,
      reading: (value, spread) => this.reading(value + noise() * spread),
    });
    const commands = {
      '*IDN?': () => identity,
      ...this.status.commands,
      ...this.state.commands(),
      ...this.behaviour.commands,
      ...faultCommands({
        board,
        inject: (fault) => this.current.askedFor.push(fault),
        removeAll: () => this.faults.removeAll(),
      }),
    };
    this.table = new CommandTable(commands, channels);
  }

  /** A copy, by name, such as `voltage`. Channels after the first add their number: `voltage2`. */
  get settings(): Readonly<Record<string, Value>> {
    this.behaviour.settle?.();
    return this.state.snapshot();
  }

  /** Whether any channel's output is on. */
  get outputOn(): boolean {
    this.behaviour.settle?.();
    return this.channels.some((channel) => this.state.get('output', channel));
  }

  inject(fault: Fault): void {
    this.arm(fault, { sparesHousekeeping: false });
  }

  async respond(message: string): Promise<Buffer | undefined> {
    if (this.received.push(message) > MESSAGES_KEPT) this.received.shift();
    this.current = { message, askedFor: [] };
    if (this.strikes('trip')) this.trip();
    const replies = this.carryOut(message);
    const isCut = this.strikes('disconnect');
    const sent = replies.length > 0 && !isCut ? this.send(joined(replies)) : undefined;
    // A client checks the error queue after a write, and that check would use the fault up.
    for (const fault of this.current.askedFor) this.arm(fault, { sparesHousekeeping: true });
    if (isCut) throw new Error('The simulated instrument cut the connection.');
    return sent;
  }

  clear(): void {
    this.lateReplies.abort();
    this.lateReplies = new AbortController();
  }

  private carryOut(message: string): Reply[] {
    const replies: Reply[] = [];
    for (const unit of unitsOf(message)) {
      try {
        const reply = this.run(unit);
        if (reply !== undefined) replies.push(reply);
      } catch (error) {
        if (!(error instanceof ScpiError)) throw error;
        this.status.report(error);
        if (error.isCommandError) break;
      }
    }
    return replies;
  }

  private run(unit: Unit): Reply | undefined {
    const canBeRefused = !unit.isQuery && !/^(\*CLS|SIM)/.test(unit.nodes.join(':'));
    if (canBeRefused && this.strikes('error')) throw new ScpiError(-200);
    this.behaviour.settle?.();
    return this.table.run(unit);
  }

  private async send(whole: Buffer): Promise<Buffer | undefined> {
    if (this.strikes('timeout')) return undefined;
    const reply = this.strikes('empty') ? Buffer.alloc(0) : whole;
    if (this.strikes('garble')) reply.fill('~', 0, Math.min(GARBLED_BYTES, reply.length));
    const latency = this.faults.take('latency', this.current.message);
    if (latency?.kind !== 'latency') return reply;
    return sleep(latency.ms, reply, { signal: this.lateReplies.signal }).catch(() => undefined);
  }

  private reading(value: number): string {
    this.current.overloaded ??= this.strikes('overload');
    return realText(this.current.overloaded ? OVERLOAD : Number(value.toPrecision(9)));
  }

  private strikes(kind: Fault['kind']): boolean {
    return this.faults.take(kind, this.current.message) !== undefined;
  }

  private arm(fault: Fault, options: { sparesHousekeeping: boolean }): void {
    this.faults.add(fault, options);
    if (this.faults.take('trip', '')) this.trip();
  }

  private trip(): void {
    for (const channel of this.channels) {
      if (this.state.get('output', channel)) this.state.set('output', false, channel);
    }
    this.behaviour.trip?.();
  }
}

function joined(replies: Reply[]): Buffer {
  const parts = replies.flatMap((reply) => [';', reply]).slice(1);
  return Buffer.concat(parts.map((part) => (typeof part === 'string' ? Buffer.from(part, 'latin1') : part)));
}
