import { resolve } from "node:path";
import { type News, type Reading, readInParts, readOnThread } from "../../modules/files/mod.ts";
import type { Receipt } from "../../modules/runtime/mod.ts";
import type { DateReply } from "../http/import.ts";
import type { Client } from "./client.ts";
import { progressBar } from "./import-report.ts";

const ERRORS_KEPT = 10;
/** The rows of a file this large repay the start of a thread that reads them. */
const THREAD_BYTES_MIN = 8 * 2 ** 20;

/** Reads one file and sends it in parts. */
export class FileImport {
  readonly receipt: Receipt = { accepted: 0, rejected: 0, usable: 0, errors: [] };
  /** Set for changes, and for the rows of a table. */
  date: DateReply | undefined;
  unread: string[] = [];
  #digest: string | null = null;
  #partsSent = 0;

  constructor(
    private readonly client: Client,
    readonly reading: Reading,
    readonly bytes: number,
  ) {}

  /** Makes the next part while the last is being taken. They go one at a time, as the later of a key's two rows must win. */
  async run(asOf: string | undefined): Promise<void> {
    const { reading, bytes } = this;
    using bar = progressBar(reading.path, bytes);
    let sending = Promise.resolve();
    const hear = async (news: News): Promise<void> => {
      if (news.kind === "progress") bar.show(news.readBytes);
      else if (news.kind === "checked") {
        this.#digest = news.digest;
        bar.begin("Importing");
      } else {
        this.unread = news.unread;
        await sending;
        sending = this.#send(news.packed, asOf);
        sending.catch(() => {});
      }
    };
    const read = reading.destination.layout && bytes >= THREAD_BYTES_MIN ? readOnThread : readInParts;
    await read(reading, hear).finally(() => sending);
  }

  async #send(packed: Uint8Array, asOf: string | undefined): Promise<void> {
    const { name, layout } = this.reading.destination;
    const address = name
      .split(/\/(.+)/, 2)
      .map(encodeURIComponent)
      .join("/");
    // Not sooner, so that a file that is refused whole keeps no date.
    if (this.#digest && !this.date) {
      const chosen = new URLSearchParams(asOf === undefined || !layout ? {} : { as_of: asOf });
      this.date = await this.client.json<DateReply>(
        `/v1/import/dates/${this.#digest}/${address}?${chosen}`,
        "",
      );
    }
    const query = new URLSearchParams({ origin: resolve(this.reading.path) });
    if (this.date && layout) query.set("as_of", this.date.as_of);
    // A change with no time of its own is as old as its first arrival. The parts keep their order.
    else if (this.date) query.set("arrived_ms", `${this.date.as_of_ms + this.#partsSent++}`);
    this.#add(await this.client.json<Receipt>(`/v1/import/parts/${address}?${query}`, packed));
  }

  #add({ accepted, rejected, usable, errors }: Receipt): void {
    this.receipt.accepted += accepted;
    this.receipt.rejected += rejected;
    this.receipt.usable += usable;
    this.receipt.errors.push(...errors.slice(0, ERRORS_KEPT - this.receipt.errors.length));
  }
}
