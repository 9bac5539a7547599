import pLimit from "p-limit";
import type { Position } from "../ingestion/mod.ts";
import { reasonOf } from "../links/mod.ts";
import { type PublishingOptions, PublishingSink, publish } from "../olap/mod.ts";
import {
  type Publisher,
  type Storage,
  type Succession,
  Warehouse,
  type WarehouseParts,
} from "../runtime/mod.ts";
import { changesBetween } from "./changes.ts";
import { spanOf } from "./history.ts";
import { type Opened, openFirst, type Wanted } from "./opening.ts";
import { outdatedSink } from "./outdated-sink.ts";
import { Retirement } from "./retirement.ts";
import type { Roster } from "./roster.ts";
import { closeStorage, lossOf, type Peers } from "./sites.ts";

export interface ServingParts extends Wanted {
  readonly warehouse: Omit<WarehouseParts, keyof Storage>;
  readonly roster: Roster;
  readonly publishing?: PublishingOptions | undefined;
  readonly peers?: Peers | undefined;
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
    const { log, links } = parts.warehouse;
    const last = roster.serving;
    const first = await openFirst(roster, parts, log, links.notices);
    let warehouse: Warehouse | undefined;
    try {
      const isNew = last?.name !== first.member.name;
      if (publishing && last && (isNew || !(await spanOf(first.storage.sink)))) await roster.owePublishing();
      warehouse = await Warehouse.start({
        ...parts.warehouse,
        ...dressed(first, parts, succession),
        succession,
      });
      // Only now is it known that the log can fill it.
      const span = { beginnings: {}, end: log.knownEnd };
      if (isNew) await roster.serve(first.member, span, () => roster.serving?.name === last?.name);
      return new Serving(parts, warehouse, succession, first);
    } catch (error) {
      await (warehouse?.close().catch(() => {}) ?? closeStorage(first.storage));
      throw error;
    }
  }

  /** What its generation has lost for good, if anything. */
  get loss(): string | undefined {
    return lossOf(this.opened.storage);
  }

  /** Call in turn. `open` runs once the old tables have stopped, and `beginnings` are theirs. */
  async switchTo(open: () => Promise<Opened>, beginnings: Position): Promise<void> {
    const { warehouse, parts, opened: old } = this;
    const { roster } = parts;
    let next = old;
    try {
      await warehouse.restartWith(async () => {
        next = await open();
        if (parts.publishing) await roster.owePublishing();
        const { member } = next;
        const span = { beginnings, end: warehouse.runner.taken.position };
        await roster.serve(member, span, () => roster.isInUse(member));
        if (roster.serving?.name !== member.name) throw new Error("Another process has given it up");
        return dressed(next, parts, this.succession);
      });
      this.opened = next;
    } catch (error) {
      if (next.storage !== old.storage) await closeStorage(next.storage);
      throw error;
    }
  }
}

/** As the warehouse is to use it. */
function dressed({ member, storage }: Opened, parts: ServingParts, succession: Succession): Storage {
  const { recipe, publishing } = parts;
  const { sink, startShared } = storage;
  if (changesBetween(member.recipe, recipe).length > 0)
    return {
      ...storage,
      sink: outdatedSink(sink, member.recipe, () => succession.outlook),
      isOutdated: true,
    };
  if (!publishing) return storage;
  if (!startShared) return { ...storage, sink: new PublishingSink(sink, publishing) };
  const publisher = publisherOf(publishing, parts);
  return { ...storage, startShared: (generation) => startShared({ ...generation, publisher }) };
}

function publisherOf(publishing: PublishingOptions, { roster, warehouse }: ServingParts): Publisher {
  const warn = (error: unknown): void =>
    warehouse.links.notices.error(
      `The published topics may have old rows until you run \`freshet rebuild\`: ${reasonOf(error)}`,
    );
  return {
    tables: publishing.tables,
    publish: (tables) => publish(tables, publishing),
    onLate: () => roster.owePublishing().catch(warn),
  };
}
