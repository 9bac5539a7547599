// Ad-hoc answers of any size, which are read from the sink no faster than the caller takes them.
import type { Context } from "hono";
import { unlessAborted } from "../../modules/links/mod.ts";
import type { Query } from "../../modules/model/mod.ts";
import { originsOfPlan, QueryError } from "../../modules/query/mod.ts";
import { Across, type Warehouse } from "../../modules/runtime/mod.ts";
import type { Extension } from "../wiring/extension.ts";
import { ApiError } from "./errors.ts";
import { lineFormatOf } from "./formats.ts";
import { freshnessNow, setFreshnessHeaders } from "./freshness.ts";

/** An answer up to this size is sent whole, so its failure is an ordinary error. */
const WHOLE_CHARS_MAX = 2 ** 20;
const STREAMS_MAX = 4;
/** How long the sink or the caller may keep the other waiting. */
const PATIENCE_MS = 120_000;

export class Exports {
  #streams = 0;

  constructor(
    private readonly warehouse: Warehouse,
    private readonly extensions: readonly Extension[],
  ) {}

  /** Null if the answer has to be held whole: it is JSON, or is merged from several plans. */
  reply(context: Context, query: Query): Promise<Response> | null {
    const format = lineFormatOf(context);
    if (!format) return null;
    const across = new Across(this.warehouse);
    const { columns, zone, plans, rowwise } = across.plan(query);
    const [plan] = plans;
    if (!plan || !rowwise) return null;
    const freshness = freshnessNow(this.warehouse, this.extensions)(originsOfPlan(plan));

    const stop = new AbortController();
    const signal = AbortSignal.any([context.req.raw.signal, stop.signal]);
    const late = `The export made no progress for ${PATIENCE_MS / 1000} s and was stopped: narrow it`;
    const watchdog = setTimeout(() => stop.abort(new QueryError("query_timeout", late)), PATIENCE_MS);
    const response = Promise.withResolvers<Response>();
    const send = (body: string | ReadableStream): void => {
      setFreshnessHeaders(context, freshness);
      response.resolve(context.newResponse(body, 200, format.headers));
    };
    let held = format.header(columns);
    let outflow: Outflow | undefined;

    const take = async (rows: Parameters<typeof rowwise>[0][]): Promise<void> => {
      watchdog.refresh();
      held += format.lines({ columns, zone, rows: rows.map(rowwise) });
      if (!outflow) {
        if (held.length <= WHOLE_CHARS_MAX) return;
        if (this.#streams === STREAMS_MAX)
          throw new ApiError(
            429,
            "overloaded",
            `${STREAMS_MAX} large exports are running: try again shortly`,
          );
        this.#streams++;
        outflow = new Outflow(() => stop.abort());
        send(outflow.body);
      }
      const written = outflow.write(held);
      held = "";
      await unlessAborted(written, signal);
    };
    across
      .local(plan, signal)
      .then((local) => across.sinkOf(plan).scan(local, take, signal))
      .then(() => (outflow ? outflow.close() : send(held)))
      .catch((error) => (outflow ? outflow.fail(format.broken, error) : response.reject(error)))
      .finally(() => {
        clearTimeout(watchdog);
        if (outflow) this.#streams--;
      });
    return response.promise;
  }
}

/** A reply's body, whose writes resolve once its reader wants more. */
class Outflow {
  readonly body: ReadableStream<Uint8Array>;
  #controller!: ReadableStreamDefaultController<Uint8Array>;
  #onPull = (): void => {};
  #cancelled = false;

  constructor(onCancel: () => void) {
    this.body = new ReadableStream({
      start: (controller) => {
        this.#controller = controller;
      },
      pull: () => this.#onPull(),
      cancel: () => {
        this.#cancelled = true;
        onCancel();
      },
    });
  }

  write(text: string): Promise<void> {
    return new Promise((resolve) => {
      if (text === "" || this.#cancelled) return resolve();
      this.#onPull = resolve;
      this.#controller.enqueue(new TextEncoder().encode(text));
    });
  }

  close(): void {
    this.#controller.close();
  }

  /** The error breaks the connection. The last words are for a reader that does not notice that. */
  fail(lastWords: string, error: unknown): void {
    void this.write(lastWords).then(() => this.#controller.error(error));
  }
}
