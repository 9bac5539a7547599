import { resolve } from "node:path";
import { type Destination, InputFile, packPart } from "../../modules/files/mod.ts";
import {
  Contents,
  type Layout,
  type Part,
  partsOf,
  type ReadingOptions,
  recordsIn,
  rowIn,
} from "../../modules/ingestion/mod.ts";
import { ROW_KEY_FIELD } from "../../modules/model/mod.ts";
import type { Receipt } from "../../modules/runtime/mod.ts";
import type { DateReply } from "../http/import.ts";
import type { Client } from "./client.ts";
import { progressBar } from "./import-report.ts";

const ERRORS_KEPT = 10;

/** Reads one file and sends it in parts. */
export class FileImport {
  readonly receipt: Receipt = { accepted: 0, rejected: 0, usable: 0, errors: [] };
  /** Set for changes, and for the rows of a table. */
  date: DateReply | undefined;
  /** Fields of the first row that the model does not read, among which a misspelt name would be. */
  unread: string[] | undefined;

  constructor(
    private readonly client: Client,
    readonly path: string,
    readonly destination: Destination,
    private readonly options: ReadingOptions,
  ) {}

  async run(asOf: string | undefined): Promise<void> {
    const { name, layout, isDated } = this.destination;
    const address = name
      .split(/\/(.+)/, 2)
      .map(encodeURIComponent)
      .join("/");
    const query = new URLSearchParams({ origin: resolve(this.path) });
    await using file = await InputFile.open(this.path);
    using bar = progressBar(this.path, file.size);
    const contents = await Contents.open(() => file.chunks(bar.show), this.options.encoding);
    const digest = isDated && (await contents.digest());
    bar.begin("Importing");

    let sent = 0;
    await inTurn(partsOf(contents, layout, this.options), async (packed, part) => {
      if (layout) this.unread ??= unreadIn(part, layout);
      // Not sooner, so that a file that is refused whole keeps no date.
      if (digest && !this.date) {
        const chosen = new URLSearchParams(asOf === undefined || !layout ? {} : { as_of: asOf });
        this.date = await this.client.json<DateReply>(`/v1/import/dates/${digest}/${address}?${chosen}`, "");
      }
      if (this.date && layout) query.set("as_of", this.date.as_of);
      // A change with no time of its own is as old as its first arrival. The parts keep their order.
      else if (this.date) query.set("arrived_ms", `${this.date.as_of_ms + sent++}`);
      this.#add(await this.client.json<Receipt>(`/v1/import/parts/${address}?${query}`, packed));
    });
  }

  #add({ accepted, rejected, usable, errors }: Receipt): void {
    this.receipt.accepted += accepted;
    this.receipt.rejected += rejected;
    this.receipt.usable += usable;
    this.receipt.errors.push(...errors.slice(0, ERRORS_KEPT - this.receipt.errors.length));
  }
}

function unreadIn(part: Part, { fields }: Layout): string[] {
  const [first] = recordsIn(part);
  const names = Object.keys(rowIn(first?.text ?? "") ?? {});
  const read = new Set(Object.keys(fields).flatMap((field) => [field, field.split(".")[0]]));
  return names.filter((name) => name !== ROW_KEY_FIELD && !read.has(name));
}

/** Makes the next part while the last is being taken. They go one at a time, as the later of a key's two rows must win. */
async function inTurn(
  parts: AsyncIterable<Part>,
  send: (packed: Uint8Array, part: Part) => Promise<void>,
): Promise<void> {
  let sending = Promise.resolve();
  try {
    for await (const part of parts) {
      const packed = packPart(part);
      await sending;
      sending = send(packed, part);
      sending.catch(() => {});
    }
  } finally {
    await sending;
  }
}
