import type { Buffer } from "node:buffer";
import { setImmediate } from "node:timers/promises";
import pLimit from "p-limit";
import type { Arrival, Log, Position, RawRecord, Slices } from "../ingestion/mod.ts";
import { BODY_BYTES_MAX, BodyTooLarge, readBody, slicesOfBody, unwrap } from "../ingestion/mod.ts";
import { type Links, Unavailable } from "../links/mod.ts";
import type { Generation } from "./generation.ts";

/** Bodies held at once. Past this, senders are told to slow down. */
const HELD_BYTES_MAX = 4 * BODY_BYTES_MAX;
const ERRORS_SHOWN_MAX = 100;

/** Input is coming faster than it can be processed or stored. The request is safe to repeat. */
export class Overloaded extends Error {
  override readonly name = "Overloaded";

  constructor(cause = "Records are arriving faster than they can be processed") {
    super(`${cause}. Send this request again shortly`);
  }
}

export interface Receipt {
  accepted: number;
  rejected: number;
  /** The first of the rejections. All of them are in the dead letters. */
  readonly errors: { readonly line: number; readonly reason: string }[];
  /** Records of which anything was used. */
  usable: number;
}

export interface IntakeParts {
  readonly log: Log;
  readonly links: Links;
  readonly generation: Pick<Generation, "pipeline" | "runner">;
  /** Checked records that may wait for the runner. */
  readonly backlogBytesMax: number;
  /** How long a request waits for the backlog to shrink before it is refused. */
  readonly patienceMs: number;
}

/** Takes bodies into the log, no faster than the runner takes them out. */
export class Intake {
  #heldBytes = 0;
  #backlogBytes = 0;
  #room = Promise.withResolvers<void>();
  /** One body is inflated at a time, since a small one may reach the limit. */
  readonly #inTurn = pLimit(1);

  constructor(private readonly parts: IntakeParts) {}

  /** Resolves once every record of the body is durable. `cut` is given the body, inflated, and must not keep it. */
  async take(
    arrival: Arrival,
    request: Request,
    cut: (body: Buffer) => Slices = (body) => slicesOfBody(body, null, {}),
  ): Promise<Receipt> {
    let held = 0;
    const hold = (bytes: number): void => {
      this.#heldBytes += bytes - held;
      held = bytes;
      if (bytes > BODY_BYTES_MAX) throw new BodyTooLarge();
      if (this.#heldBytes > HELD_BYTES_MAX) throw new Overloaded();
    };
    try {
      const full = this.parts.links.outages.find(({ kind }) => kind === "full");
      if (full) throw new Overloaded(full.message);
      using received = await readBody(request, hold);
      await this.#waitForRoom(this.parts.patienceMs);
      const body = await this.#inTurn(() => unwrap(received.buffer));
      hold(body.length);
      return await this.takeRecords(arrival, cut(body), this.parts.patienceMs);
    } catch (error) {
      throw error instanceof Unavailable ? new Overloaded(error.message) : error;
    } finally {
      this.#heldBytes -= held;
    }
  }

  /** Resolves once every record is durable. A collector waits for room as long as it takes. */
  async takeRecords(arrival: Arrival, slices: Slices, patienceMs = Infinity): Promise<Receipt> {
    const receipt: Receipt = { accepted: 0, rejected: 0, errors: [], usable: 0 };
    const appends: Promise<Position>[] = [];
    for await (const records of slices) {
      if (appends.length > 0) await setImmediate();
      await this.#waitForRoom(patienceMs);
      const entry = this.parts.generation.pipeline.decoder.admit(arrival, records, this.parts.log.keyed);
      appends.push(this.#inBacklog(this.parts.log.append(entry), records));
      const shown = entry.rejections.slice(0, ERRORS_SHOWN_MAX - receipt.errors.length);
      receipt.errors.push(...shown.map(({ line, reason }) => ({ line, reason })));
      receipt.accepted += records.length - entry.rejections.length;
      receipt.rejected += entry.rejections.length;
      receipt.usable += entry.records.length;
    }
    await Promise.all(appends);
    return receipt;
  }

  #inBacklog(append: Promise<Position>, records: readonly RawRecord[]): Promise<Position> {
    // Even an empty record takes memory once it is a row or a dead letter.
    const bytes = records.reduce((sum, { text }) => sum + Math.max(text.length, 200), 0);
    const leave = (): void => {
      this.#backlogBytes -= bytes;
      this.#room.resolve();
      this.#room = Promise.withResolvers();
    };
    this.#backlogBytes += bytes;
    append.then((position) => this.parts.generation.runner.taken.reached(position)).then(leave, leave);
    return append;
  }

  async #waitForRoom(patienceMs: number): Promise<void> {
    if (this.#backlogBytes < this.parts.backlogBytesMax) return;
    const impatient = Promise.withResolvers<never>();
    const refuse = (): void => impatient.reject(new Overloaded(this.parts.links.outages[0]?.message));
    const timer = patienceMs === Infinity ? undefined : setTimeout(refuse, patienceMs);
    try {
      while (this.#backlogBytes >= this.parts.backlogBytesMax)
        await Promise.race([this.#room.promise, impatient.promise]);
    } finally {
      clearTimeout(timer);
    }
  }
}
