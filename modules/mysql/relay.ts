// In a group the leader's collector reads the database, and tells the others how that goes. Two may overlap for a
// moment, which only sends some changes twice.
import { setTimeout } from "node:timers/promises";
import type { Shelf } from "../control/mod.ts";
import { reasonOf, Unavailable } from "../links/mod.ts";
import type { Arrears } from "./backlog.ts";
import { Collector, type CollectorOptions } from "./collector.ts";
import type { MysqlStatus } from "./status.ts";

const TEND_EVERY_MS = 500;
/** A report that says the same is renewed this often, and one that is twice as old tells of no collector. */
const REPORT_LASTS_MS = 10_000;

export interface Leadership {
  leads(): boolean;
  /** For a message. */
  leader(): string;
}

interface Report {
  readonly atMs: number;
  readonly status: MysqlStatus;
  readonly arrears: readonly Arrears[];
}

export class Relay {
  /** This one is idle while another process leads. */
  #collector: Collector;
  #isCollecting = false;
  #report: Report | null = null;
  #failure: string | null = null;
  #started: Promise<void> | null = null;
  #tending: Promise<void> = Promise.resolve();
  readonly #reports: Shelf<Report>;
  readonly #closing = new AbortController();

  constructor(
    private readonly options: CollectorOptions,
    private readonly leadership: Leadership,
  ) {
    this.#collector = new Collector(options);
    this.#reports = options.control.shelf("mysql-report", { outlastsOutage: true });
  }

  /** Throws `Unavailable` in a process that does not lead. */
  get collector(): Collector {
    if (this.#isCollecting) return this.#collector;
    throw new Unavailable(
      this.#failure ??
        `Of a group, only the process that has shard 0 reads MySQL: ask it, on ${this.leadership.leader()}`,
    );
  }

  start(): Promise<void> {
    this.#started ??= this.#followLead().then(() => {
      this.#tending = this.#tend();
    });
    return this.#started;
  }

  async status(): Promise<MysqlStatus> {
    return this.#heard?.status ?? (await this.#collector.status());
  }

  arrears(): readonly Arrears[] {
    const heard = this.#heard;
    const aged = (one: Arrears): Arrears => ({
      ...one,
      lagMs: one.lagMs + Math.max(0, Date.now() - (heard?.atMs ?? 0)),
    });
    return heard?.arrears.map(aged) ?? this.#collector.arrears();
  }

  async close(): Promise<void> {
    this.#closing.abort();
    await this.#started?.catch(() => {});
    await this.#tending;
    await this.#collector.close();
  }

  get #heard(): Report | null {
    const isFresh = Date.now() - (this.#report?.atMs ?? 0) < 2 * REPORT_LASTS_MS;
    return isFresh && !this.#isCollecting ? this.#report : null;
  }

  async #tend(): Promise<void> {
    const { signal } = this.#closing;
    do {
      try {
        await this.#followLead();
        await (this.#isCollecting ? this.#tell() : this.#listen());
        this.#failure = null;
      } catch (error) {
        // An outage has been logged by its link.
        if (!(error instanceof Unavailable) && reasonOf(error) !== this.#failure)
          this.options.links.notices.error(reasonOf(error));
        this.#failure = reasonOf(error);
      }
    } while (await setTimeout(TEND_EVERY_MS, true, { signal }).catch(() => false));
  }

  async #followLead(): Promise<void> {
    if (this.leadership.leads() === this.#isCollecting) return;
    this.#isCollecting = false;
    await this.#collector.close();
    this.#collector = new Collector(this.options);
    if (!this.leadership.leads()) return;
    await this.#collector.start();
    this.#isCollecting = true;
  }

  async #tell(): Promise<void> {
    const report = {
      atMs: Date.now(),
      status: await this.#collector.status(),
      arrears: this.#collector.arrears(),
    };
    const gistOf = ({ status, arrears }: Report): string =>
      JSON.stringify([status.phase, status.error, status.warnings, arrears.map(({ warning }) => warning)]);
    const last = this.#report;
    if (last && gistOf(last) === gistOf(report) && report.atMs - last.atMs < REPORT_LASTS_MS) return;
    await this.#reports.put(this.options.logId, report);
    this.#report = report;
  }

  async #listen(): Promise<void> {
    this.#report = await this.#reports.get(this.options.logId);
  }
}
