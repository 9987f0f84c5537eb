import { Injectable } from '@nestjs/common';
import { collectDefaultMetrics, Gauge, Registry } from '@prometheus-io/client';
import { VERSION } from '#contracts/version';
import { AuditWriter } from '../audit/audit-writer.js';
import { benchSchema, BenchView } from '../features/bench-view.js';
import { Benches, type Bench } from '../links/benches.js';
import { Links } from '../links/links.js';
import { Listeners } from '../mcp/listeners.js';
import { ReservationBook } from '../reservations/reservation-book.js';
import { Mirror } from '../storage/mirror.js';

/** `promtool check metrics` refuses these names. */
const MISNAMED = [
  'nodejs_active_handles_total',
  'nodejs_active_requests_total',
  'nodejs_active_resources_total',
  'nodejs_eventloop_utilization_histogram',
  'nodejs_eventloop_utilization_summary',
];

/** What is read from memory at each scrape, and so costs a call nothing. */
@Injectable()
export class Readings {
  readonly registry = new Registry();

  constructor(
    benches: Benches,
    view: BenchView,
    links: Links,
    book: ReservationBook,
    writer: AuditWriter,
    listeners: Listeners,
    mirror: Mirror,
  ) {
    const count = (test: (bench: Bench) => unknown): number => benches.all().filter(test).length;
    this.gauge('benches', 'Benches by state.', ['state'], (gauge) => {
      for (const state of benchSchema.shape.state.options)
        gauge.set(
          { state },
          count((bench) => view.stateOf(bench) === state),
        );
    });
    this.gauge('linked_benches', 'Benches linked to this replica.', [], (gauge) =>
      gauge.set(count((bench) => links.presence(bench))),
    );
    this.gauge('holds', 'Benches that are held.', [], (gauge) =>
      gauge.set(count(({ id }) => book.activeOn(id))),
    );
    this.gauge('mcp_listeners', 'Open MCP notification streams.', [], (gauge) => gauge.set(listeners.count));
    this.gauge('audit_backlog_rows', 'Audit rows that the database has yet to commit.', [], (gauge) =>
      gauge.set(writer.position - writer.durablePosition),
    );
    this.gauge('database_up', 'Whether the database has answered within the last second.', [], (gauge) =>
      gauge.set(Number(mirror.fresh)),
    );
    this.gauge('build_info', "The gateway's version.", ['version'], (gauge) =>
      gauge.set({ version: VERSION }, 1),
    );
    collectDefaultMetrics({ register: this.registry, eventLoopMonitoringPrecision: 20 });
    for (const name of MISNAMED) this.registry.removeSingleMetric(name);
  }

  private gauge(
    name: string,
    help: string,
    labelNames: string[],
    read: (gauge: Gauge<string>) => void,
  ): void {
    const gauge: Gauge<string> = new Gauge({
      name: `benchgate_${name}`,
      help,
      labelNames,
      registers: [this.registry],
      collect: () => read(gauge),
    });
  }
}
