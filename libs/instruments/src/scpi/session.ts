import { BenchgateError } from '#contracts/errors';
import { recordedText } from '#contracts/recorded-text';
import type { Settings } from '../profile/profile.js';
import { TransportError, type Transport } from '../transport/transport.js';

const PROBE_MS = 1000;
const MOST_ERRORS = 50;
const RECORDED_CHARACTERS = 1000;
const ERROR_QUERY = 'SYST:ERR?';
const STATUS_QUERY = '*ESR?';
const STATUS_ERRORS = { 4: 'query error', 8: 'device error', 16: 'execution error', 32: 'command error' };

export interface Message {
  text: string;
  isAnswered: boolean;
  /** It may change something, so the error queue is asked whether it was taken. */
  writes: boolean;
  /** It switches off, so it goes out even if the error queue is slow to answer first. */
  isUrgent?: boolean;
  timeoutMs?: number;
}

/** Messages and replies on one transport. No reply is left unread, and no message is sent twice. */
export class Session {
  identity = '';
  /** Absent if the instrument has no way to say that it rejected a write. */
  errorQuery?: string;
  private identityQuery?: string;
  private last: Promise<unknown> = Promise.resolve();
  /** Whether each query that was tried on the off chance has ever been answered. */
  private readonly probes = new Map<string, boolean>();

  constructor(
    readonly transport: Transport,
    public settings: Settings,
  ) {}

  /** One transaction at a time. The other methods are for use inside one. */
  alone<T>(transaction: () => Promise<T>): Promise<T> {
    const result = this.last.then(transaction);
    this.last = result.catch(() => undefined);
    return result;
  }

  /** Resolves with false if it gives no answer. */
  async identify(query: string): Promise<boolean> {
    const reply = await this.probe(query, true);
    [this.identity, this.identityQuery] = reply ? [reply, query] : ['', undefined];
    return Boolean(reply);
  }

  /** Throws, and closes, if another instrument answers. */
  async assertSameInstrument(): Promise<void> {
    if (this.identityQuery === undefined) return;
    const identity = await this.ask(this.identityQuery, this.settings.timeoutMs).catch(() => undefined);
    if (identity === this.identity) return;
    this.transport.close();
    throw new TransportError('lost', 'it no longer answers as it did');
  }

  async findErrorQuery(): Promise<void> {
    const { errorQuery } = this.settings;
    this.errorQuery = errorQuery || undefined;
    if (errorQuery !== undefined || this.identityQuery?.toUpperCase() !== '*IDN?') return;
    for (const query of [ERROR_QUERY, STATUS_QUERY])
      if (errorsIn(query, (await this.probe(query)) ?? '')) return void (this.errorQuery = query);
  }

  /**
   * Resolves with empty text if no answer comes. A query that is not certain may be one that the instrument does
   * not know: then it resolves with nothing, and is not tried again.
   */
  async probe(query: string, isCertain = false): Promise<string | undefined> {
    if (this.probes.get(query) === false) return undefined;
    const timeoutMs = isCertain ? this.settings.timeoutMs : Math.min(PROBE_MS, this.settings.timeoutMs);
    const reply = await this.ask(query, timeoutMs).catch((error: unknown) => {
      if (isTimeout(error)) return '';
      throw error;
    });
    const errors = reply ? [] : await this.recover();
    const isUnknown =
      !reply &&
      !isCertain &&
      !this.probes.has(query) &&
      (this.errorQuery === undefined || errors.some(isRejection));
    if (reply || isUnknown) this.probes.set(query, !isUnknown);
    return isUnknown ? undefined : reply;
  }

  /** Resolves with the reply, which is empty if none is due. `wire` gains what passed. */
  async send(message: Message, wire: string[]): Promise<Buffer> {
    const { text, isAnswered, writes, timeoutMs = this.settings.timeoutMs } = message;
    // Errors from the front panel, or from another program, are not this message's.
    if (writes) await this.beforeSending(() => this.dropErrors(message));
    wire.push(`> ${recordedText(text, RECORDED_CHARACTERS)}`);
    let reply: Buffer = Buffer.alloc(0);
    let errors: string[] | undefined = [];
    try {
      await this.transport.write(text, timeoutMs);
      if (isAnswered) wire.push(`< ${shown((reply = await this.transport.read(timeoutMs)))}`);
      else if (this.settings.opcQuery) await this.ask('*OPC?', timeoutMs);
      if (writes) errors = await this.errors();
    } catch (error) {
      throw await this.failure(error, message, wire);
    }
    if (!errors) throw await this.failure(new Error('it replied out of turn'), message, wire);
    if (errors.length > 0) throw rejected(text, errors, wire);
    return reply;
  }

  /** A failure here has changed nothing. */
  async beforeSending<T>(work: () => Promise<T>): Promise<T> {
    try {
      return await work();
    } catch (error) {
      if (!(error instanceof TransportError)) throw error;
      if (isTimeout(error)) await this.recover().catch(() => undefined);
      throw new BenchgateError(
        'device_unavailable',
        `The instrument did not answer (${error.message}). Nothing was run.`,
      );
    }
  }

  /** Leaves no earlier reply on its way, and resolves with what the error queue held. */
  async recover(): Promise<string[]> {
    try {
      await this.transport.clear(this.settings.timeoutMs);
      await this.assertSameInstrument();
      const errors = await this.errors();
      if (errors) return errors;
      throw new TransportError('lost', 'it replies out of turn');
    } catch (error) {
      this.transport.close();
      throw new TransportError('lost', (error as Error).message);
    }
  }

  /** An invalid query gets no reply at all, and only the error queue says why. */
  private async failure(cause: unknown, { text, writes }: Message, wire: string[]): Promise<BenchgateError> {
    const isLost = cause instanceof TransportError && cause.reason === 'lost';
    const errors = isLost ? [] : await this.recover().catch(() => []);
    const reasons = errors.filter(isRejection);
    if (reasons.length > 0) return rejected(text, reasons, wire);
    const what = `${recordedText(text, 200)} got no proper answer (${(cause as Error).message}).`;
    if (writes)
      return new BenchgateError(
        'outcome_unknown',
        `${what} It may or may not have taken effect: read the instrument's state before you repeat it.`,
      );
    return new BenchgateError(isLost ? 'device_unavailable' : 'timeout', what);
  }

  private async dropErrors({ isUrgent }: Message): Promise<void> {
    const old = await this.errors(isUrgent ? PROBE_MS : undefined).catch((error: unknown) => {
      if (!isUrgent || !isTimeout(error)) throw error;
    });
    if (!old) await (isUrgent ? this.transport.clear(this.settings.timeoutMs) : this.recover());
  }

  /** Empties the error queue. Resolves with nothing if what came is no answer to that query. */
  private async errors(timeoutMs = this.settings.timeoutMs): Promise<string[] | undefined> {
    const { errorQuery } = this;
    const all: string[] = [];
    while (errorQuery !== undefined && all.length < MOST_ERRORS) {
      const errors = errorsIn(errorQuery, await this.ask(errorQuery, timeoutMs));
      if (!errors) return undefined;
      all.push(...errors);
      if (errors.length === 0 || errorQuery === STATUS_QUERY) break;
    }
    return all;
  }

  private async ask(query: string, timeoutMs: number): Promise<string> {
    await this.transport.write(query, timeoutMs);
    return (await this.transport.read(timeoutMs)).toString('latin1').trim();
  }
}

function errorsIn(query: string, reply: string): string[] | undefined {
  if (query === STATUS_QUERY) {
    if (!/^\+?\d{1,3}$/.test(reply)) return undefined;
    return Object.entries(STATUS_ERRORS).flatMap(([bit, words]) =>
      Number(reply) & Number(bit) ? words : [],
    );
  }
  const pattern = query === ERROR_QUERY ? /^([+-]?\d+)\s*[, ]\s*\D/ : /^([+-]?\d+)(\.0*)?(e[+-]?\d+)?(\W|$)/i;
  const [, code] = pattern.exec(reply) ?? [];
  if (code !== undefined) return Number(code) === 0 ? [] : [reply];
  return /^(\+?0|"?no error.*)$/i.test(reply) ? [] : undefined;
}

/** A device clear itself leaves the others. */
function isRejection(error: string): boolean {
  return !/^(-4[12]0\b|query error)/.test(error);
}

function rejected(text: string, errors: string[], wire: string[]): BenchgateError {
  const said = recordedText(errors.join('; '));
  wire.push(`! ${said}`);
  return new BenchgateError(
    'device_error',
    `The instrument rejected ${recordedText(text, 200)} with ${said}`,
  );
}

function shown(reply: Buffer): string {
  const head = reply.toString('latin1', 0, RECORDED_CHARACTERS + 1);
  return isBinary(reply)
    ? `(${reply.length} bytes)`
    : recordedText(head, RECORDED_CHARACTERS).replace(/[\r\n]/g, ' ');
}

export function isBinary(reply: Buffer): boolean {
  return /^#\d|[^\t\n\r -~\xa0-\xff]/.test(reply.toString('latin1', 0, RECORDED_CHARACTERS));
}

function isTimeout(error: unknown): boolean {
  return error instanceof TransportError && error.reason === 'timeout';
}
