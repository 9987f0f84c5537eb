import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import { z } from 'zod';
import { BenchgateError, messageOf, toBenchgateError } from '#contracts/errors';
import type { JsonObject, JsonText } from '#contracts/json';
import { recordedText } from '#contracts/recorded-text';
import type { DeviceDescriptor, DeviceState } from '#contracts/tools';
import { within } from '#contracts/within';
import type { Device, DeviceCallControl, DeviceHost, ToolPart } from '#device/device';
import { DeviceMemory } from '#device/device-memory';
import { openChannelIn, utter } from '../safety/command-effects.js';
import { Session } from '../scpi/session.js';
import { parseAddress } from '../transport/address.js';
import { openTransport } from '../transport/open-transport.js';
import { TransportError } from '../transport/transport.js';
import { Actions, type Action } from './actions.js';
import { chooseProfile, identityFields, NO_PROFILE, type Choice } from './choose-profile.js';
import type { InstrumentConfig } from './instrument-config.js';
import { Performer } from './perform.js';
import type { ProfileLibrary } from './profile-library.js';

const CONNECT_MS = 1000;
const RETRY_MS = 500;
/** Asking an instrument that cannot be used who it is should not keep it from its front panel. */
const REFUSED_RETRY_MS = 10_000;
/** The bench's other devices do not wait longer for an instrument that says nothing. */
const FIRST_ATTEMPT_MS = 5000;
const REMARKS_SHOWN = 5;

const MOST_CHANNELS = 32;

const learntSchema = z.object({ identity: z.string(), channels: z.array(z.string()) });

/** Where the instrument is. It may have to be started first. */
export interface Place {
  open(): Promise<string>;
  close(): Promise<void>;
}

/** A SCPI instrument, as a device. */
export class InstrumentDevice implements Device {
  descriptor!: DeviceDescriptor;
  readonly hasLoadedDesign = false;
  private actions!: Actions;
  private choice!: Choice;
  private identity = '';
  private channels: string[] = [];
  private memory?: DeviceMemory<z.output<typeof learntSchema>>;
  private remarks: string[] = [];
  private host?: DeviceHost;
  private session?: Session;
  private performer?: Performer;
  private owesInit = true;
  /** Nobody can have set it up through its tools yet, so its init commands can undo nothing. */
  private isNew = false;
  /** Whether it is as its holder left it, should it connect now. */
  private isUndisturbed = true;
  private stopping = new AbortController();
  private stopped = Promise.resolve();

  constructor(
    private readonly config: InstrumentConfig,
    private readonly place: Place,
    private readonly library: ProfileLibrary,
    private readonly log: (line: string) => void,
  ) {
    this.choose();
    this.describe('starting');
    const [mistake] = this.choice.known ? this.actions.limits.mistakes : [];
    if (mistake) throw new BenchgateError('invalid_config', `The "limits" of ${config.name}: ${mistake}.`);
    // Nobody can be using tools that it does not have, so these need not wait for the hold to end.
    library.on('change', () => {
      if (this.choice.known || !this.hasNewProfile) return;
      this.choose();
      this.owesInit = this.isNew = true;
      this.isUndisturbed = this.actions.profile.settings.initCommands.length === 0;
      if (this.session) this.session.transport.close();
      else this.describe(this.descriptor.state);
    });
  }

  get learnsItsTools(): boolean {
    return this.config.profile === undefined || !this.choice.known;
  }

  get needsRestoring(): boolean {
    return this.hasNewProfile || (this.owesInit && this.performer !== undefined);
  }

  private get hasNewProfile(): boolean {
    return this.wanted().known?.profile.sha256 !== this.choice.known?.profile.sha256;
  }

  get restoration(): Device['restoration'] {
    if (!this.hasNewProfile)
      return { tool: 'reconnect', cause: 'its init commands had to wait for the hold to end' };
    const [from, to] = [this.choice, this.wanted()].map(({ known }) => known?.profile.sha256 ?? null);
    return { tool: 'switch_profile', cause: 'its profile changed', args: { from, to } };
  }

  part(name: string): ToolPart | undefined {
    const { tool, partOf } = this.actions.byName.get(name) ?? {};
    return tool && partOf ? { tool, partOf } : undefined;
  }

  async start(host: DeviceHost): Promise<void> {
    const { signal } = (this.stopping = new AbortController());
    const memory = (this.memory = new DeviceMemory(
      join(host.folder, 'instrument.json'),
      this.config.address,
      learntSchema,
      this.log,
    ));
    const firstAttempt = Promise.withResolvers<undefined>();
    this.host = host;
    ({ identity: this.identity, channels: this.channels } = memory.recall() ?? {
      identity: '',
      channels: [],
    });
    this.owesInit = !host.isResuming() || this.config.simulate;
    this.isNew = !host.isResuming() || this.config.simulate;
    this.isUndisturbed = !this.config.simulate;
    this.choose();
    this.describe('starting');
    this.stopped = this.stopped.then(() =>
      this.keepConnected(host, signal, () => {
        this.keep();
        firstAttempt.resolve(undefined);
      }),
    );
    await within(FIRST_ATTEMPT_MS, Promise.race([firstAttempt.promise, this.stopped]), () => undefined);
  }

  async call(name: string, args: JsonObject, control: DeviceCallControl): Promise<JsonText> {
    const action = this.actions.byName.get(name);
    if (!action || !this.performer)
      throw new BenchgateError(
        'device_unavailable',
        `${this.config.name} is not connected, so nothing was run.`,
      );
    const channel = this.newChannelOf(action, args);
    // First, so that the safe state covers it whatever happens next.
    if (channel !== undefined) this.setChannels([...this.channels, channel]);
    try {
      return JSON.stringify(await this.performer.perform(action, args, control));
    } catch (error) {
      if (channel !== undefined && toBenchgateError(error).code !== 'outcome_unknown')
        this.setChannels(this.channels.filter((each) => each !== channel));
      throw error;
    }
  }

  abandon(): void {
    this.session?.transport.close();
  }

  /** Starts anew, with the profile that the library has for it now. */
  async restore(): Promise<void> {
    const { host } = this;
    if (!host || this.stopping.signal.aborted) return this.choose();
    await this.close();
    await this.start(host);
  }

  async close(): Promise<void> {
    const { host, performer, stopping } = this;
    if (host && performer && host.holdId() === undefined) await this.sendAll('cleanup', performer, host);
    stopping.abort();
    this.abandon();
    this.descriptor = { ...this.descriptor, state: 'starting', detail: '' };
    await this.stopped;
  }

  private async keepConnected(host: DeviceHost, signal: AbortSignal, onAttempt: () => void): Promise<void> {
    const isWanted = (): boolean => !signal.aborted;
    while (isWanted()) {
      let delayMs = RETRY_MS;
      try {
        const performer = await this.connect(host, signal);
        if (!this.isUndisturbed)
          host.wasReset('its connection was lost, so it may have been switched off or used by hand.');
        [this.performer, this.isUndisturbed] = [performer, false];
        this.describe('ready');
        onAttempt();
        const since = performance.now();
        const reason = await performer.session.transport.closed;
        this.performer = undefined;
        if (isWanted()) this.describe('starting', `Reconnecting: ${reason}`);
        delayMs = Math.max(0, RETRY_MS / 5 - (performance.now() - since));
      } catch (error) {
        const isAway = error instanceof TransportError;
        if (!isAway) delayMs = REFUSED_RETRY_MS;
        if (isAway) [this.owesInit, this.isUndisturbed] = [true, false];
        this.abandon();
        if (isWanted()) this.describe(isAway ? 'unplugged' : 'failed', messageOf(error));
        onAttempt();
      }
      this.session = undefined;
      await sleep(delayMs, undefined, { signal }).catch(() => undefined);
    }
    await this.place.close();
  }

  private async connect(host: DeviceHost, signal: AbortSignal): Promise<Performer> {
    const { config } = this;
    const { settings, identity } = this.actions.profile;
    const address = parseAddress(await this.place.open());
    const transport = await openTransport(address, {
      terminator: settings.terminator,
      timeoutMs: CONNECT_MS,
    });
    const session = (this.session = new Session(transport, settings));
    signal.throwIfAborted();
    // Only an instrument whose named profile expects no identity may go without one.
    if (
      !(await session.identify(identity.query)) &&
      (config.profile === undefined || identity.patterns.length > 0)
    )
      throw new TransportError('lost', `It does not answer ${identity.query}`);
    const { serial } = identityFields(session.identity);
    if (config.serial !== undefined && serial.toUpperCase() !== config.serial.toUpperCase())
      throw new Error(`It has serial number "${serial}", not "${config.serial}". Check its address.`);
    if (session.identity !== this.identity || !this.choice.known) {
      if (this.identity !== '' && session.identity !== this.identity)
        [this.owesInit, this.isUndisturbed, this.channels] = [true, false, []];
      this.isNew ||= session.identity !== this.identity;
      this.identity = session.identity;
      this.choose();
    }
    if (this.choice.refusal) throw new Error(this.choice.refusal);
    session.settings = this.actions.profile.settings;
    if (session.settings.terminator !== settings.terminator) {
      transport.close();
      return this.connect(host, signal);
    }
    await session.findErrorQuery();
    const performer = new Performer(session, this.actions);
    this.remarks = session.errorQuery
      ? []
      : ['It has no error queue, so a write that it rejects goes unnoticed.'];
    this.owesInit &&= session.settings.initCommands.length > 0;
    if (this.owesInit && !this.isNew && host.holdId() !== undefined)
      this.remarks.push('Its init commands wait for the hold to end.');
    else if (this.owesInit) {
      this.remarks.push(...(await this.sendAll('init', performer, host)));
      this.owesInit = false;
    }
    this.isNew = false;
    return performer;
  }

  /** Resolves with what failed. */
  private async sendAll(
    stage: 'init' | 'cleanup',
    performer: Performer,
    host: DeviceHost,
  ): Promise<string[]> {
    const failures: string[] = [];
    const { serial } = identityFields(this.identity);
    for (const message of this.actions.profile.settings[`${stage}Commands`]) {
      const action = { tool: `${stage}_command`, cause: 'its profile', serial, args: { scpi: message } };
      await host
        .record(action, (wire) => performer.unattended(message, wire))
        .catch((error: unknown) => failures.push(`Its ${stage} command failed. ${messageOf(error)}`));
    }
    return failures;
  }

  /** The channel that a call switches on for the first time, where the profile leaves the channels open. */
  private newChannelOf({ does, tool }: Action, args: JsonObject): string | undefined {
    if (typeof does !== 'object' || !('template' in does) || !this.actions.outputs.hasOpenChannels)
      return undefined;
    const channel = openChannelIn(does, args);
    if (channel === undefined || tool.risk === 'read-only' || this.channels.includes(channel))
      return undefined;
    if (!utter(does, args, this.actions.profile.class).effects.some((effect) => 'on' in effect && effect.on))
      return undefined;
    if (this.channels.length < MOST_CHANNELS) return channel;
    throw new BenchgateError(
      'limit_exceeded',
      `The safe state has no room for another channel list. Use one of: ${this.channels.join('; ')}.`,
    );
  }

  private setChannels(channels: string[]): void {
    this.channels = channels;
    this.keep();
    this.describe(this.descriptor.state);
  }

  private keep(): void {
    this.memory?.keep({ identity: this.identity, channels: this.channels });
  }

  private wanted(): Choice {
    return chooseProfile(this.config, this.identity, this.library);
  }

  private choose(): void {
    this.choice = this.wanted();
    this.actions = new Actions(this.choice.known?.profile ?? NO_PROFILE, this.config);
  }

  private describe(state: DeviceState, trouble?: string): void {
    const { config, identity, choice } = this;
    const { profile, limits, tools, remarks } = this.actions;
    const fields = identityFields(identity);
    const notes = [
      trouble ?? choice.refusal,
      ...limits.mistakes.map((text) => `Writes are refused, because of its "limits": ${text}.`),
      choice.remark,
      ...(state === 'ready' ? this.remarks : []),
      ...remarks,
      ...profile.remarks.map((remark) => remark.replace(/^.*[\\/](?=[^\\/]*:\d+: )/, '')),
    ].filter((note) => note !== undefined);
    const more = notes.length > REMARKS_SHOWN ? ' "benchgate profile check" shows the rest.' : '';
    const next: DeviceDescriptor = {
      name: config.name,
      kind: choice.known ? profile.key : (config.profile ?? profile.key),
      serial: config.serial ?? recordedText(fields.serial),
      simulated: config.simulate,
      state,
      detail: recordedText(notes.slice(0, REMARKS_SHOWN).join(' ') + more, 2000),
      permissions: { bindings: true, script: true },
      tools,
      safeState: this.actions.safeStateFor(this.channels),
      instrument: {
        address: config.address ?? 'simulated',
        identity: recordedText(identity),
        manufacturer: profile.manufacturer || recordedText(fields.manufacturer),
        model: profile.model || recordedText(fields.model),
        class: profile.class,
        profile: choice.known && {
          sha256: profile.sha256,
          origin: choice.known.origin,
          testedAgainst: profile.testedAgainst,
        },
        limits: limits.inWords,
      },
    };
    if (isDeepStrictEqual(next, this.descriptor)) return;
    this.descriptor = next;
    this.host?.changed();
  }
}
