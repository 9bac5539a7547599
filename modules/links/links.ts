import { setTimeout } from "node:timers/promises";
import { Link, type LinkOptions, type Outage } from "./link.ts";

const PING_PATIENCE_MS = 1000;

/** What adapters tell the operator. */
export interface Notices {
  info(message: string): void;
  warn(message: string): void;
  error(message: string): void;
}

const SILENT: Notices = { info() {}, warn() {}, error() {} };

export interface Health {
  readonly server: string;
  readonly address: string;
  readonly outage: Outage | null;
}

/** Every server in use. */
export class Links {
  readonly #links = new Set<Link>();
  readonly #stopping = new AbortController();

  constructor(readonly notices: Notices = SILENT) {}

  add(options: LinkOptions): Link {
    const link = new Link(options, this.#stopping.signal, ({ outage, name }) => {
      if (outage) this.notices.error(outage.message);
      else this.notices.info(`${name} is back`);
    });
    this.#links.add(link);
    return link;
  }

  remove(link: Link): void {
    this.#links.delete(link);
  }

  /** Those that are holding work up. */
  get outages(): Outage[] {
    return [...this.#links].flatMap(({ outage, isRetrying }) => (isRetrying && outage) || []);
  }

  get haveGivenUp(): boolean {
    return this.#stopping.signal.aborted;
  }

  /** Asks each server now, since an idle Freshet would not notice that one has gone. */
  async health(): Promise<Health[]> {
    const checked = await Promise.all([...this.#links].map(check));
    const byServer = Map.groupBy(checked, ({ server }) => server).values();
    return [...byServer].flatMap((all) => all.find(({ outage }) => outage) ?? all.slice(0, 1));
  }

  /** Ends the retries. The log has all that they were for. */
  giveUp(): void {
    this.#stopping.abort();
  }
}

async function check(link: Link): Promise<Health> {
  const { server, address, ping } = link.options;
  const sinceMs = Date.now();
  const down = (why: string): Outage => ({ kind: "down", sinceMs, message: `${link.name} ${why}` });
  const found = await Promise.race([
    link.attempt(ping).then(
      () => null,
      (error: Error) => down(`refuses: ${error.message}`),
    ),
    setTimeout(PING_PATIENCE_MS, down("does not answer"), { ref: false }),
  ]);
  return { server, address, outage: link.outage ?? found };
}
