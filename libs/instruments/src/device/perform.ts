import { BenchgateError } from '#contracts/errors';
import { SEND_SCPI } from '#contracts/instruments';
import type { JsonObject } from '#contracts/json';
import { LIMITS } from '#contracts/limits';
import { recordedText } from '#contracts/recorded-text';
import { saveArtifact } from '#device/artifact-port';
import type { DeviceCallControl } from '#device/device';
import { readingOf } from '../codec/reading.js';
import { render } from '../codec/template.js';
import { blockOf, decodeWaveform } from '../codec/waveform.js';
import { compiledPattern } from '../profile/pattern.js';
import type { WaveformReturns } from '../profile/profile.js';
import { openChannelIn, utter, type Utterance } from '../safety/command-effects.js';
import { effectsOf, onlySwitchesOff } from '../safety/effects.js';
import { OutputGuard, type Ask } from '../safety/output-guard.js';
import { unitsOf } from '../scpi/message.js';
import { isBinary, type Session } from '../scpi/session.js';
import { replyTimeout, setupOf, type Action, type Actions, type Exchange } from './actions.js';

type Control = Pick<DeviceCallControl, 'wire' | 'mayBeDangerous'>;

/** Carries out actions on one connection. Every message passes the guard. */
export class Performer {
  private readonly guard: OutputGuard;

  constructor(
    readonly session: Session,
    private readonly actions: Actions,
  ) {
    this.guard = new OutputGuard(actions.limits, actions.outputs);
  }

  async perform({ does }: Action, args: JsonObject, control: DeviceCallControl): Promise<JsonObject> {
    const { session } = this;
    if (does === 'raw') return this.raw(args, control);
    if (does === 'identify') {
      await session.alone(() => session.beforeSending(() => session.assertSameInstrument()));
      return { value: session.identity };
    }
    if (does instanceof BenchgateError) throw does;
    const { name, returns, idlePattern } = does;
    if (returns?.type === 'waveform') return this.waveform(does, returns, args, control);
    const utterance = utter(does, args, this.actions.profile.class);
    return session.alone(async () => {
      const reply = await this.send(
        name,
        { ...utterance, channel: openChannelIn(does, args) },
        returns !== undefined,
        control,
      );
      if (!returns) return { sent: utterance.message };
      const text = reply.toString('latin1');
      if (idlePattern !== undefined) return { idle: compiledPattern(idlePattern).test(text) };
      return this.inStep(() => readingOf(returns, text));
    });
  }

  /** One of a profile's `init_commands` or `cleanup_commands`. Nobody confirms these, so none may be dangerous. */
  async unattended(message: string, wire: string[]): Promise<void> {
    const utterance = { message, effects: effectsOf(message, this.actions.profile.class) };
    const control = { wire, mayBeDangerous: false };
    await this.session.alone(() => this.send(message, utterance, hasQuery(message), control));
  }

  private async raw(args: JsonObject, control: DeviceCallControl): Promise<JsonObject> {
    const message = String(args.scpi_command);
    const isAnswered = args.expect_reply === true || hasQuery(message);
    const utterance = { message, effects: effectsOf(message, this.actions.profile.class) };
    const reply = await this.session.alone(() => this.send(SEND_SCPI, utterance, isAnswered, control));
    if (!isAnswered) return { response: 'OK' };
    if (!isBinary(reply) && reply.length < LIMITS.requestBytes) return { response: reply.toString('latin1') };
    return { ...(await saveArtifact(control.artifacts, [reply], { name: 'response' })) };
  }

  private async waveform(
    does: Exchange,
    returns: WaveformReturns,
    args: JsonObject,
    control: DeviceCallControl,
  ): Promise<JsonObject> {
    const { name, params } = does;
    const { unit, xUnit, xName } = returns;
    const say = (template: string, isAnswered = true): Promise<Buffer> => {
      const message = render(template, params, args);
      return this.send(
        name,
        { message, effects: effectsOf(message, this.actions.profile.class) },
        isAnswered,
        control,
      );
    };
    const text = async (template?: string) => template && (await say(template)).toString('latin1');
    const data = await this.session.alone(async () => {
      for (const { template } of setupOf(does)) await say(template, hasQuery(template));
      const axes = {
        preamble: await text(returns.preamble?.query),
        xStart: await text(returns.xStartQuery),
        xIncrement: await text(returns.xIncrementQuery),
      };
      const reply = await say(does.template);
      return this.inStep(() =>
        returns.samples === 'bytes' ? blockOf(reply) : decodeWaveform(returns, reply, axes),
      );
    });
    if (data instanceof Buffer) return { ...(await saveArtifact(control.artifacts, [data], { name })) };
    const { samples, xStart, xIncrement, min, max } = data as ReturnType<typeof decodeWaveform>;
    const artifact = await saveArtifact(
      control.artifacts,
      [new Uint8Array(samples.buffer, samples.byteOffset, samples.byteLength)],
      {
        name,
        format: samples instanceof Float32Array ? 'f32' : 'f64',
        sampleRate: xUnit === 's' && xIncrement > 0 ? 1 / xIncrement : undefined,
        unit,
      },
    );
    const x = { x_name: xName, x_unit: xUnit, x_start: xStart, x_increment: xIncrement };
    return { ...artifact, points: samples.length, unit, min, max, ...x };
  }

  private async send(
    command: string,
    { message: text, effects, channel }: Omit<Utterance, 'args'> & { channel?: string },
    isAnswered: boolean,
    { wire, mayBeDangerous }: Control,
  ): Promise<Buffer> {
    const { session, guard } = this;
    const ask: Ask = async (query, isCertain) => {
      const reply = await session.probe(query, isCertain);
      if (reply !== undefined) wire.push(`? ${query} ${recordedText(reply || '(no reply)', 200)}`);
      return reply;
    };
    await session.beforeSending(() =>
      guard.assertAllowed({ command, effects, channel, mayBeDangerous, ask }),
    );
    // Asking the error queue before a query would take away what a query of that queue is for.
    const writes = !isAnswered || effects.some(({ is }) => is !== 'read' && is !== 'acting query');
    guard.note(effects, false);
    const timeoutMs = replyTimeout(text, session.settings.timeoutMs);
    const reply = await session.send(
      { text, isAnswered, writes, timeoutMs, isUrgent: onlySwitchesOff(effects) },
      wire,
    );
    guard.note(effects, true);
    return reply;
  }

  /** A reply that makes no sense may be half of one, or another's, so the rest must not answer the next query. */
  private async inStep<T>(read: () => T): Promise<T> {
    try {
      return read();
    } catch (error) {
      await this.session.recover().catch(() => undefined);
      throw error;
    }
  }
}

function hasQuery(message: string): boolean {
  return unitsOf(message).some(({ isQuery }) => isQuery);
}
