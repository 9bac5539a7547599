import pLimit from "p-limit";
import type { Position } from "../ingestion/mod.ts";
import { type PublishingOptions, PublishingSink } from "../olap/mod.ts";
import { type Storage, type Succession, Warehouse, type WarehouseParts } from "../runtime/mod.ts";
import { changesBetween } from "./changes.ts";
import { spanOf } from "./history.ts";
import { type Opened, openFirst, type Wanted } from "./opening.ts";
import { outdatedSink } from "./outdated-sink.ts";
import { republish } from "./republish.ts";
import { Retirement } from "./retirement.ts";
import type { Roster } from "./roster.ts";
import { closeStorage } from "./sites.ts";

export interface ServingParts extends Wanted {
  readonly warehouse: Omit<WarehouseParts, keyof Storage>;
  readonly roster: Roster;
  readonly publishing?: PublishingOptions | undefined;
}

/** The warehouse, and the generation that it answers from. */
export class Serving {
  /** For changes of the roster, and whoever must not see one. */
  readonly inTurn = pLimit(1);
  readonly retirement: Retirement;

  private constructor(
    readonly parts: ServingParts,
    readonly warehouse: Warehouse,
    private readonly succession: Succession,
    public opened: Opened,
  ) {
    const { log, links } = parts.warehouse;
    this.retirement = new Retirement({ ...parts, log, notices: links.notices, inTurn: this.inTurn });
  }

  /** Once it resolves, the warehouse closes the log. */
  static async start(parts: ServingParts, succession: Succession): Promise<Serving> {
    const { roster, publishing } = parts;
    const { log } = parts.warehouse;
    const first = await openFirst(roster, parts, log);
    let warehouse: Warehouse | undefined;
    try {
      const isNew = roster.serving?.name !== first.member.name;
      if (publishing && roster.serving && (isNew || !(await spanOf(first.storage.sink))))
        await roster.owePublishing(true);
      warehouse = await Warehouse.start({
        ...parts.warehouse,
        ...dressed(first, parts, succession),
        succession,
      });
      // Only now is it known that the log can fill it.
      if (isNew) await roster.serve(first.member, { beginnings: {}, end: log.knownEnd });
      return new Serving(parts, warehouse, succession, first);
    } catch (error) {
      await (warehouse?.close().catch(() => {}) ?? closeStorage(first.storage));
      throw error;
    }
  }

  /** Call in turn. `open` runs once the old tables have stopped, and `beginnings` are theirs. */
  async switchTo(open: () => Promise<Opened>, beginnings: Position): Promise<void> {
    const { warehouse, parts, opened: old } = this;
    let next = old;
    try {
      await warehouse.restartWith(async () => {
        next = await open();
        if (parts.publishing) await parts.roster.owePublishing(true);
        await parts.roster.serve(next.member, { beginnings, end: warehouse.runner.taken.position });
        return dressed(next, parts, this.succession);
      });
      this.opened = next;
    } catch (error) {
      if (next.storage !== old.storage) await closeStorage(next.storage);
      throw error;
    }
  }

  /** Makes the published topics agree with tables that have replaced others, if that is still owed. */
  async levelTopics(signal: AbortSignal): Promise<void> {
    const { warehouse } = this;
    const { roster, publishing } = this.parts;
    if (!publishing || !roster.owesPublishing || warehouse.isOutdated) return;
    await this.inTurn(() =>
      warehouse.restartWith(async () => {
        const { model } = warehouse.parts;
        for (const table of model.tables.filter(({ name }) => publishing.tables.has(name)))
          await republish(table, warehouse.reader, publishing, signal);
        await roster.owePublishing(false);
        return warehouse.parts;
      }),
    );
  }
}

/** As the warehouse is to use it. */
function dressed(
  { member, storage }: Opened,
  { recipe, publishing }: ServingParts,
  succession: Succession,
): Storage {
  const { sink } = storage;
  if (changesBetween(member.recipe, recipe).length > 0)
    return {
      ...storage,
      sink: outdatedSink(sink, member.recipe, () => succession.outlook),
      isOutdated: true,
    };
  return { ...storage, sink: publishing ? new PublishingSink(sink, publishing) : sink };
}
