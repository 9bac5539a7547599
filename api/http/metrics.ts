import type { Context, MiddlewareHandler } from "hono";
import { routePath } from "hono/route";
import { Counter, Gauge, Histogram, Registry } from "prom-client";
import type { CheckResult } from "../../modules/quality/mod.ts";
import type { Warehouse } from "../../modules/runtime/mod.ts";
import type { Extension } from "../wiring/extension.ts";
import { statusOf } from "./status.ts";

type Reading = readonly [
  kind: typeof Gauge | typeof Counter,
  name: string,
  help: string,
  /** Left out where the part is not in use. */
  value: number | Record<string, number> | undefined,
  label?: string,
];

/** Request times are measured here. The rest is read from the warehouse at each scrape. */
export class Metrics {
  readonly #requests = new Registry();
  readonly #seconds = new Histogram({
    name: "freshet_http_request_seconds",
    help: "Time to answer a request",
    labelNames: ["route", "status"],
    registers: [this.#requests],
  });

  constructor(
    private readonly warehouse: Warehouse,
    private readonly extensions: readonly Extension[],
  ) {}

  readonly timeRequests: MiddlewareHandler = async (context, next) => {
    const stop = this.#seconds.startTimer();
    await next();
    stop({ route: routePath(context), status: context.res.status });
  };

  async scrape(context: Context): Promise<Response> {
    const registry = Registry.merge([this.#requests]);
    for (const [Kind, name, help, value, label = ""] of await this.#readings()) {
      if (value === undefined) continue;
      const metric = new Kind({ name, help, labelNames: label ? [label] : [], registers: [registry] });
      if (typeof value === "number") metric.inc(value);
      else for (const [labelled, count] of Object.entries(value)) metric.labels(labelled).inc(count);
    }
    return context.body(await registry.metrics(), 200, { "Content-Type": registry.contentType });
  }

  async #readings(): Promise<Reading[]> {
    const status = await statusOf(this.warehouse, this.extensions);
    const watermarks = Object.entries(status.watermarks).map(([source, time]) => [
      source,
      Date.parse(time) / 1000,
    ]);
    const written = Object.entries(status.tables).map(([table, { rows_written }]) => [table, rows_written]);
    const byCheck = (figureOf: (check: CheckResult) => number): Record<string, number> =>
      Object.fromEntries((status.checks ?? []).map((check) => [check.name, figureOf(check)]));
    const routes = Object.entries(status.routes ?? {}).map(([table, { state }]) => [
      table,
      Number(state === "stopped"),
    ]);
    const { disk, group, mysql, rebuild } = status;
    const { user, system } = process.cpuUsage();
    return [
      [Gauge, "freshet_ready", "1 once records can be sent and queried", Number(status.ready)],
      [Gauge, "freshet_lag_seconds", "Age of the oldest record not yet queryable", status.lag_seconds],
      [Gauge, "freshet_lag_records", "Records acknowledged and not yet queryable", status.lag_records],
      [Gauge, "freshet_watermark_seconds", "Newest event time", Object.fromEntries(watermarks), "source"],
      [
        Gauge,
        "freshet_waiting_join_rows",
        "Rows with no join partner yet",
        status.waiting_join_rows,
        "table",
      ],
      [
        Gauge,
        "freshet_pending_repairs",
        "Repairs of facts whose dimension came late",
        status.pending_repairs,
      ],
      [Gauge, "freshet_dead_letters", "Different records that could not be used", status.dead_letters ?? NaN],
      [
        Gauge,
        "freshet_server_up",
        "1 while a server can be used",
        Object.fromEntries(status.servers.map(({ server, state }) => [server, Number(state === "up")])),
        "server",
      ],
      [
        Gauge,
        "freshet_state_cache_bytes",
        "Estimated size of the state in memory",
        this.warehouse.state.cacheBytes,
      ],
      [
        Gauge,
        "freshet_check_failing",
        "1 while a quality check fails",
        byCheck(({ state }) => Number(state === "failing")),
        "check",
      ],
      [
        Gauge,
        "freshet_check_error",
        "1 while a quality check cannot run",
        byCheck(({ state }) => Number(state === "error")),
        "check",
      ],
      [
        Gauge,
        "freshet_check_offending_keys",
        "Keys that fail a quality check",
        byCheck(({ state, offending }) => (state === "failing" ? offending : 0)),
        "check",
      ],
      [Gauge, "freshet_disk_size_bytes", "Of the data folder's disk", disk?.size_bytes],
      [Gauge, "freshet_disk_free_bytes", "Free on the data folder's disk", disk?.free_bytes],
      [Gauge, "freshet_route_stopped", "1 while a route is stopped", Object.fromEntries(routes), "table"],
      [
        Gauge,
        "freshet_rebuild_stuck",
        "1 while a rebuild has failed, or waits to be asked for",
        Number(rebuild?.state === "needed" || rebuild?.state === "failed"),
      ],
      [Gauge, "freshet_mysql_behind_bytes", "Binlog not yet in the log", mysql?.behind_bytes ?? undefined],
      [Gauge, "freshet_group_processes", "Processes in the group", group?.processes],
      [Counter, "freshet_batches_total", "Batches written to the sink", status.batches],
      [Counter, "freshet_received_total", "Events and rows received, repeats too", status.received, "origin"],
      [
        Counter,
        "freshet_rows_written_total",
        "Upserts and deletes, repeats too",
        Object.fromEntries(written),
        "table",
      ],
      [Counter, "freshet_skipped_total", "Messages that hold no rows", status.skipped, "kind"],
      [
        Counter,
        "freshet_unknown_table_rows_total",
        "Rows of tables not in the model",
        status.unknown_tables,
        "table",
      ],
      [
        Counter,
        "freshet_other_database_rows_total",
        "Rows of databases not read",
        status.other_databases,
        "database",
      ],
      [Gauge, "process_start_time_seconds", "When the process began", performance.timeOrigin / 1000],
      [Gauge, "process_resident_memory_bytes", "Resident memory", process.memoryUsage.rss()],
      [Counter, "process_cpu_seconds_total", "User and system CPU time", (user + system) / 1e6],
    ];
  }
}
