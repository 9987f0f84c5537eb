import { X509Certificate } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import { cancelledBeforeStart } from '#contracts/cancellation';
import { BenchgateError, messageOf, toBenchgateError } from '#contracts/errors';
import type { JsonObject, JsonText } from '#contracts/json';
import type { DeviceDescriptor } from '#contracts/tools';
import { within } from '#contracts/within';
import type { Device, DeviceCallControl, DeviceHost } from '#device/device';
import { respell } from '#rules/tool-names';
import type { Connection } from './connection/connection.js';
import { keepConnected } from './connection/keep-connected.js';
import type { RelayConfig } from './relay-config.js';
import { valueOf } from './relayed-result.js';
import { withoutStandIn } from './tools/bench-argument.js';
import { NameOwners } from './tools/name-owners.js';
import { readServerTools, type ServerTool } from './tools/server-tools.js';
import { toolMemory } from './tools/tool-memory.js';

/** The bench's other devices do not wait longer for a server that says nothing. */
const FIRST_ATTEMPT_MS = 15_000;
const LONGEST_SETTLING_MS = 30_000;
const REMARKS_SHOWN = 10;

type Log = (line: string) => void;

/** Checks the files that the entry names. Nothing is started or dialled until `start`. */
export async function createRelayDevice(name: string, config: RelayConfig, log: Log): Promise<Device> {
  const { server } = config;
  try {
    if ('url' in server && server.caFile) new X509Certificate(await readFile(server.caFile));
  } catch (error) {
    throw new BenchgateError(
      'invalid_config',
      `The "caFile" of ${name} is no readable certificate: ${messageOf(error)}`,
    );
  }
  return new RelayDevice(name, config, log);
}

/** A local MCP server, as a device. */
class RelayDevice implements Device {
  descriptor: DeviceDescriptor;
  readonly learnsItsTools = true;
  readonly hasLoadedDesign = false;
  readonly needsRestoring = false;
  private connection?: Connection;
  private routes = new Map<string, ServerTool>();
  private stopping = new AbortController();
  private stopped = Promise.resolve();
  private settlesAt = 0;

  constructor(
    name: string,
    private readonly config: RelayConfig,
    private readonly log: Log,
  ) {
    this.descriptor = {
      name,
      kind: config.kind ?? respell(name),
      serial: '',
      simulated: false,
      state: 'starting',
      detail: '',
      permissions: { bindings: true, script: true },
      tools: [],
    };
  }

  async start(host: DeviceHost): Promise<void> {
    const { config, log } = this;
    const { signal } = (this.stopping = new AbortController());
    const memory = toolMemory(host.folder, config, log);
    const remembered = memory.recall();
    const owners = new NameOwners(remembered?.names, config.appWith);
    const firstAttempt = Promise.withResolvers<undefined>();
    this.describe(host, { tools: remembered?.tools ?? [] });

    const onTools = async (entries: unknown[], connection: Connection): Promise<void> => {
      const listed = await readServerTools(entries, config);
      if (!connection.isOpen) return;
      const isNew = connection !== this.connection;
      if (isNew) owners.forgetIds();
      const { routes, remarks, relaunched } = owners.assign(listed.tools);
      [this.connection, this.routes] = [connection, routes];
      if (isNew) host.wasReset('its MCP server restarted, or was out of reach and may have.');
      else if (relaunched) host.wasReset('its app was launched again.');
      else if (this.descriptor.state !== 'ready' && routes.size > 0)
        host.wasReset('its tools were gone for a while.');
      this.offer(host, [...remarks, ...listed.remarks]);
      memory.keep({ tools: this.descriptor.tools, names: owners.known });
      firstAttempt.resolve(undefined);
    };
    const onDown = (reason: string): void => {
      this.describe(host, { state: 'failed', detail: `Its MCP server is down. ${reason}` });
      firstAttempt.resolve(undefined);
    };
    this.stopped = this.stopped.then(() =>
      keepConnected({ server: config.server, log, onTools }, onDown, signal),
    );
    await within(FIRST_ATTEMPT_MS, Promise.race([firstAttempt.promise, this.stopped]), () => undefined);
  }

  async call(name: string, args: JsonObject, control: DeviceCallControl): Promise<JsonText> {
    const { connection } = this;
    const tool = this.routes.get(name);
    if (!tool || !connection?.isOpen)
      throw new BenchgateError(
        'device_unavailable',
        `Nothing was run: the MCP server does not offer ${name} now.`,
      );
    if (control.cancellation.interrupted) throw cancelledBeforeStart();
    const sent = tool.hasStandIn ? withoutStandIn(args) : args;
    const { result, messages } = await connection.calls
      .make(tool.original, sent, control)
      .catch(async (error: unknown) => {
        if (toBenchgateError(error).code === 'outcome_unknown') await this.loseTrack(connection, tool);
        throw error;
      });
    const { output = {} } = control;
    if (messages.length > 0) output.messages = messages;
    return valueOf(tool.descriptor, result, output);
  }

  abandon(reason: string): void {
    this.connection?.abandon(reason);
  }

  async settle(): Promise<void> {
    const leftMs = Math.max(this.settlesAt - performance.now(), 0);
    await sleep(leftMs, undefined, { signal: this.stopping.signal }).catch(() => undefined);
  }

  restore(): Promise<void> {
    return Promise.resolve();
  }

  close(): Promise<void> {
    this.descriptor = { ...this.descriptor, state: 'starting', detail: '' };
    this.stopping.abort();
    return this.stopped;
  }

  /** MCP does not confirm a cancel. A server of our own is ended rather than trusted, and any other is given time. */
  private async loseTrack(connection: Connection, { descriptor }: ServerTool): Promise<void> {
    const { server, timeoutMs } = this.config;
    if ('url' in server) this.settlesAt = performance.now() + Math.min(timeoutMs, LONGEST_SETTLING_MS);
    else if (descriptor.risk !== 'read-only')
      await connection.close('It was stopped in case it ignored a cancel.');
  }

  /** A server with nothing to offer is like a board that is unplugged, and keeps its last tools. */
  private offer(host: DeviceHost, remarks: string[]): void {
    const distinct = [...new Set(remarks)];
    const shown = distinct.slice(0, REMARKS_SHOWN);
    if (distinct.length > shown.length)
      shown.push(`There are ${distinct.length - shown.length} more remarks.`);
    const detail = shown.join(' ');
    const tools = [...this.routes.values()].map(({ descriptor }) => descriptor);
    const { appWith } = this.config;
    const lack = appWith ? `No running app has the tool ${appWith}.` : 'Its MCP server lists no tools.';
    this.describe(
      host,
      tools.length > 0 ? { state: 'ready', detail, tools } : { state: 'unplugged', detail: detail || lack },
    );
  }

  private describe(host: DeviceHost, change: Partial<DeviceDescriptor>): void {
    const next = { ...this.descriptor, ...change };
    if (isDeepStrictEqual(next, this.descriptor)) return;
    this.descriptor = next;
    host.changed();
  }
}
